import { expect } from "vitest";
import { acceptedObjective, story } from "../support/world.ts";

story.for([
  ["Fix the greeting in greet.ts", "src/greet.ts"],
  ["Create `src/cache.ts`", "src/cache.ts"],
  ["Tidy `src/`, but not `src/app.py`", "src/change.js"],
  ["Update `src/**/*.ts`", "src/change.ts"],
] as const)(
  "the sandbox's page offers the agent a file that the objective covers: %s",
  async ([text, path], { world }) => {
    const { issue } = await acceptedObjective(world, text);
    const page = await fetch(`${world.sandbox.web}/${world.repo}/issues/${issue.number}`);
    expect(/name="path" value="([^"]*)"/.exec(await page.text())?.[1]).toBe(path);
  },
);
