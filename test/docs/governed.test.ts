import { expect, it } from "vitest";
import { CODING_AGENTS } from "../../src/core/policy/known-agents.ts";
import { readPage } from "./read-page.ts";

it("counts the agents whose marks are known", () => {
  const named = CODING_AGENTS.filter(({ name }) => name !== "unknown");
  expect(readPage("governed.md").text).toContain(`${named.length} coding agents`);
});
