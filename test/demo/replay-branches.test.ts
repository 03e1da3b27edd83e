import { expect } from "vitest";
import { replayBranches } from "../../src/demo/replay-branches.ts";
import { EDIT, story } from "../support/world.ts";

story("a branch whose check does not turn is counted as wrong, with what the check said", async ({ world }) => {
  const base = world.clone.tip("main");
  const head = await world.agent.commit([base], EDIT);
  const merge = await world.maintainer.commit([base, head], EDIT);
  await world.maintainer.send("PUT", "/collaborators/reviewer", { permission: "pull" });
  const lines: string[] = [];

  const totals = await replayBranches(world, [{ merge, subject: "Merge", base, heads: [head] }], 1, (line) => {
    lines.push(line);
  });

  expect(totals).toMatchObject({ right: 0, wrong: 1 });
  expect(lines.join("\n")).toContain("approved: the check says action_required (approval-needed), not success");
});
