import { expect } from "vitest";
import type { Thread } from "../../src/sandbox/script/thread.ts";
import { cost } from "../support/cost.ts";
import { approvedProposal, expectAccepted, expectCheck, expectRefused, story, type World } from "../support/world.ts";

const lost = (): [] => [];

/** A reader's chatter, and a pass that gets through it. */
async function bury({ sandbox, name, recover }: World, thread: Thread, count = 250): Promise<void> {
  sandbox.addComments(name, thread.number, "outsider", count);
  await recover();
}

story("a pass under 1,000 comments makes one more request than under none, for the approval", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const reword = (message: string) => cost(world, () => world.agent.rebase("work", "main", message));
  const quiet = await reword("One");
  await bury(world, pull, 1000);

  expect(await reword("Two")).toHaveLength(quiet.length + 1);
  await expectCheck(pull, "success", "authorized");
});

story.for(["edited", "deleted"])("a buried approval that is %s unannounced stops counting", async (how, { world }) => {
  const { agent } = world;
  const { pull, approval } = await approvedProposal(world);
  await bury(world, pull);

  const tamper = () => (how === "edited" ? agent.editComment(approval, "Thanks") : agent.deleteComment(approval));
  await world.unannounced(tamper, lost);
  await world.recover();

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a denial whose webhook was lost is found under what came after it", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await bury(world, pull);

  await world.unannounced(() => world.maintainer.comment(pull, "/deny not this"), lost);
  await bury(world, pull);

  await expectCheck(pull, "failure", "denied");
});

story("a command that is edited into a buried comment is refused", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", { "src/new.ts": "new" });
  const remark = await reviewer.comment(pull, "Looking");
  await bury(world, pull);

  await agent.editComment(remark, "/approve");

  await expectRefused(pull, remark, /edited/);
  await expectCheck(pull, "action_required", "approval-needed");
});

story("a buried draft can be accepted", async ({ world }) => {
  const { maintainer } = world;
  const issue = await maintainer.openIssue("- [ ] Tune `src/limits.ts`");
  await maintainer.comment(issue, "/objective");
  world.sandbox.addComments(world.name, issue.number, "outsider", 250);
  await maintainer.comment(issue, "/countersign");

  await expectAccepted(issue, await maintainer.accept(issue));
});
