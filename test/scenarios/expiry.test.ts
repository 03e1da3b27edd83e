import { approvedProposal, expectCheck, POLICY, story } from "../support/world.ts";

const MINUTE = 60_000;
const DAY = 24 * 60 * MINUTE;

story("an approval expires when the policy says, with no event, and can be given again", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "expires:\n  pull_request: 1h\n" });
  const { pull } = await approvedProposal(world);

  await world.wait(50 * MINUTE);
  await expectCheck(pull, "success", "authorized");
  await world.wait(11 * MINUTE);
  await expectCheck(pull, "action_required", "approval-expired");

  await world.reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("by default an approval lasts 14 days, and neither a rebase nor a restart extends it", async ({ world }) => {
  const { pull } = await approvedProposal(world);

  await world.wait(13 * DAY);
  await world.agent.rebase("work");
  await expectCheck(pull, "success", "authorized");
  await world.restartApp();
  await world.wait(DAY + MINUTE);

  await expectCheck(pull, "action_required", "approval-expired");
});
