import { expect } from "vitest";
import { acceptedObjective, EDIT, expectCheck, OTHER_EDIT, POLICY, story } from "../support/world.ts";

const REVIEW_COUNTS = "GitHub's own Approve review counts too";

story("a check that waits says who has approved, and whether a review would do", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\napprovers: { reviews: true }\n" });
  const pull = await world.agent.propose("work", EDIT);
  await world.reviewer.approve(pull);
  const { summary } = await expectCheck(pull, "action_required", "approval-needed");
  expect(summary).toContain("Approved so far by `reviewer`.");
  expect(summary).toContain(REVIEW_COUNTS);

  await world.agent.push("work", { ...OTHER_EDIT, "AGENTS.md": "Be brief.\n" });

  const changed = await expectCheck(pull, "failure", "digest-mismatch");
  expect(changed.summary).not.toContain("Approved so far");
  expect(changed.summary).not.toContain(REVIEW_COUNTS);
});

story("overreach leads the check even after an approval, and a denial keeps its lines", async ({ world }) => {
  const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`");
  const pull = await world.agent.propose("work", EDIT, { body });
  await world.reviewer.approve(pull);
  await world.agent.push("work", { "src/greet.ts": null });
  const { summary } = await expectCheck(pull, "failure", "digest-mismatch");
  expect(summary).toMatch(/^\*\*Have the agent drop what was not asked for/);
  expect(summary).not.toContain(REVIEW_COUNTS);

  await world.reviewer.comment(pull, "/deny\r\nToo wide.\r\n\r\n- keep `greet`, @reviewer2");

  const denied = await expectCheck(pull, "failure", "denied");
  expect(denied.summary).toContain("\n  > `Too wide.`  \n  > ``- keep `greet`, @reviewer2``  \n");
});
