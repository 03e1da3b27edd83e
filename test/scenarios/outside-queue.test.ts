import { expect } from "vitest";
import { protect } from "../support/install.ts";
import { eventsOf } from "../support/ledger.ts";
import { lines } from "../support/lines.ts";
import { approvedProposal, EDIT, expectCheck, POLICY, story } from "../support/world.ts";

// `agent2` plays the queue's bot.

story.for(["", 'trusted: ["agent2[bot]"]'])(
  "a queue's batch is a proposal of its own, which leaves its members as they were, under the policy %j",
  async (policy, { world }) => {
    const { agent2: queue, maintainer, reviewer, clone } = world;
    await maintainer.push("main", { [POLICY]: policy });
    await protect(world);
    const { pull } = await approvedProposal(world);
    const persons = await maintainer.propose("docs", { "docs/a.md": "# A\n" });

    await queue.setBranch("batch", clone.tip("main"));
    for (const member of ["work", "docs"]) await queue.pushMerge("batch", member);
    const batch = await queue.open("batch", { draft: true });

    await expectCheck(batch, "action_required", "approval-needed");
    await expectCheck(pull, "success", "authorized");
    await expectCheck(persons, "success", "not-governed");
    await expect(queue.setBranch("main", clone.tip("batch"))).rejects.toThrow("protected branch");
    await reviewer.approve(batch);
    await expectCheck(batch, "success", "authorized");
  },
);

story("a queue that updates and merges each pull request in place asks nobody again", async ({ world }) => {
  const { agent2: queue, maintainer } = world;
  await maintainer.push("main", { [POLICY]: "carry_over: clean-merge", "src/long.ts": lines() });
  await protect(world);
  const persons = await maintainer.propose("top", { "src/long.ts": lines({ 1: "top" }) });
  const { pull } = await approvedProposal(world, { ...EDIT, "src/long.ts": lines({ 28: "bottom" }) });

  await queue.merge(persons, "squash");
  await queue.updateBranch(pull);
  await queue.merge(pull, "squash");

  expect(await eventsOf(world, "merged")).toMatchObject([{ authorized: true }]);
  expect(await eventsOf(world, "bypassed")).toEqual([]);
});
