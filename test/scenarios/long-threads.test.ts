import { expect } from "vitest";
import type { Comment, Thread } from "../../src/sandbox/script/thread.ts";
import { cost } from "../support/cost.ts";
import { newestCheck, setStage } from "../support/executions.ts";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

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

story("an approving review on an older page counts, until it is dismissed", async ({ world }) => {
  const { agent, reviewer, maintainer, sandbox } = world;
  await maintainer.push("main", { [POLICY]: "approvers: { reviews: true }\n" });
  const pull = await agent.propose("work", EDIT);
  const { id } = await reviewer.review(pull, "APPROVE", approveLine(await pull.check()));
  for (const remark of ["One", "Two", "Three"]) await world.user("outsider").review(pull, "COMMENT", remark);
  sandbox.limits.pageSize = 2;

  await agent.rebase("work", "main", "Other words");
  await expectCheck(pull, "success", "authorized");
  await maintainer.send("PUT", `/pulls/${pull.number}/reviews/${id}/dismissals`, { message: "Stale" });

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a buried dispatch that has run keeps its line spent, its revisions and its comment", async ({ world }) => {
  const { agent, reviewer, actions } = world;
  const issue = await setStage(world);
  const lines: string[] = [];
  for (const note of ["first", "second"]) {
    await agent.comment(issue, `/dispatch deploy.yml target=staging note=${note}`);
    lines.push((await newestCheck(world)).lines);
    await reviewer.comment(issue, lines.at(-1) as string);
  }
  world.sandbox.addComments(world.name, issue.number, "outsider", 250);
  const shown = async () => (await issue.comments()).filter(({ body }) => body.startsWith("<!-- countersign:status"));
  const before = await shown();

  await expectRefused(issue, await reviewer.comment(issue, lines[0] as string), "good for one run");
  const repair = await cost(world, () => agent.editComment(before[0] as Comment, "Nothing ran"));
  expect(repair.filter((request) => request.startsWith("PATCH"))).toHaveLength(1);
  expect((await shown()).map(({ id }) => id)).toEqual(before.map(({ id }) => id));

  await agent.comment(issue, "/dispatch deploy.yml target=staging note=first");
  expect((await newestCheck(world)).revision).toBeGreaterThan(2);
  await agent.comment(issue, "/dispatch deploy.yml target=staging note=third");
  expect(await shown()).toHaveLength(4);
  expect(await actions.runs()).toHaveLength(2);
});
