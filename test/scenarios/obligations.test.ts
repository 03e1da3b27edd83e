import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import {
  acceptedObjective,
  EDIT,
  expectAccepted,
  expectCheck,
  expectRefused,
  OTHER_EDIT,
  POLICY,
  story,
  type World,
} from "../support/world.ts";

const TESTS = "obligations:\n  - { id: tests, check: test, app: 15368 }\n";

async function awaitingProof({ maintainer, agent, reviewer }: World): Promise<PullRequest> {
  await maintainer.push("main", { [POLICY]: TESTS });
  const pull = await agent.propose("work", EDIT);
  await reviewer.approve(pull);
  return pull;
}

async function waiveLine(pull: PullRequest): Promise<string> {
  return /`(\/waive .*?)`/.exec((await pull.check()).summary)?.[1] ?? "";
}

story("only a success of that check, from that app, on that commit is proof", async ({ world }) => {
  const pull = await awaitingProof(world);
  const ci = world.user("ci[bot]");
  const head = world.clone.tip("work");
  const expectOpen = async (result: string): Promise<void> =>
    expect((await expectCheck(pull, "action_required", "obligation-open")).summary).toContain(result);

  await world.agent.reportCheck(head, "test");
  await ci.reportCheck(head, "lint");
  await world.reviewer.comment(pull, "/countersign");
  await expectOpen("It has not run");
  for (const conclusion of ["skipped", "neutral", "failure"]) {
    await ci.reportCheck(head, "test", conclusion);
    await expectOpen(`Its result is \`${conclusion}\``);
  }
  await ci.reportCheck(head, "test");
  await expectCheck(pull, "success", "authorized");

  await world.agent.rebase("work");
  await expectOpen("It has not run");
});

story("a re-run takes the proof away until it succeeds", async ({ world }) => {
  const pull = await awaitingProof(world);
  const ci = world.user("ci[bot]");
  const head = world.clone.tip("work");
  await ci.reportCheck(head, "test");

  const { id } = await ci.send<{ id: number }>("POST", "/check-runs", { name: "test", head_sha: head });

  await expectCheck(pull, "action_required", "obligation-open");
  await ci.send("PATCH", `/check-runs/${id}`, { conclusion: "success" });
  await expectCheck(pull, "success", "authorized");
});

story("/waive stands in for the proof of these bytes only, and approves nothing", async ({ world }) => {
  const { agent, reviewer, reviewer2 } = world;
  const pull = await awaitingProof(world);
  const line = await waiveLine(pull);
  await expectRefused(pull, await reviewer2.comment(pull, line.replace("tests", "lint")), "This contract has `tests`");

  await expectAccepted(pull, await reviewer2.comment(pull, line));

  expect((await expectCheck(pull, "success", "authorized")).summary).toContain("`reviewer2` waived");
  await reviewer.comment(pull, "/revoke");
  expect((await pull.check()).reasons).toEqual(["approval-needed"]);
  await agent.push("work", OTHER_EDIT);
  await reviewer.approve(pull);
  expect((await pull.check()).reasons).toEqual(["obligation-open"]);
  await expectRefused(pull, await reviewer2.comment(pull, line), await waiveLine(pull));
});

story("the agent cannot waive its own obligation", async ({ world }) => {
  const pull = await awaitingProof(world);

  await expectRefused(pull, await world.agent.comment(pull, await waiveLine(pull)), "never an approver");

  await expectCheck(pull, "action_required", "obligation-open");
});

story("a waiver runs out like an approval, with no event", async ({ world }) => {
  const day = 86_400_000;
  const pull = await awaitingProof(world);
  await world.reviewer2.comment(pull, await waiveLine(pull));
  await world.wait(10 * day);
  const { digest, revision } = await expectCheck(pull, "success", "authorized");
  await world.reviewer.comment(pull, `/approve ${digest}@${revision}`);

  await world.wait(5 * day);

  expect((await pull.check()).reasons).toEqual(["obligation-open"]);
});

story("an approver of only some paths cannot waive", async ({ world }) => {
  const rule = "risk: [{ class: moderate, paths: [src], approvers: { users: [reviewer2] } }]";
  await world.maintainer.push("main", {
    [POLICY]: `approvers: { users: [reviewer] }\n${rule}\nobligations: [{ id: tests, check: test }]\n`,
  });
  const pull = await world.agent.propose("work", EDIT);

  await expectRefused(
    pull,
    await world.reviewer2.comment(pull, await waiveLine(pull)),
    "a place among the policy's approvers",
  );

  await expectCheck(pull, "action_required", "obligation-open");
});

story.for(["/deny", "/revoke"])("%s holds when it is delivered after a later waiver", async (command, { world }) => {
  const { agent, reviewer } = world;
  const pull = await awaitingProof(world);
  const late: World["sandbox"]["webhooks"]["log"] = [];
  await world.unannounced(
    async () => agent.deleteComment(await reviewer.comment(pull, command)),
    (held) => {
      late.push(...held);
      return [];
    },
  );
  await reviewer.comment(pull, await waiveLine(pull));

  await world.unannounced(
    async () => {},
    () => late,
  );

  expect((await pull.check()).reasons).toContain(command === "/deny" ? "denied" : "approval-needed");
});

story("one waiver covers the obligations whose ids differ only in letter case", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "obligations:\n  - { id: Tests, check: unit }\n" });
  const { body } = await acceptedObjective(world, "- [ ] Tune `src/limits.ts`\n- [ ] Tests pass");
  const pull = await world.agent.propose("work", EDIT, { body });
  await world.reviewer.approve(pull);

  await world.reviewer.comment(pull, await waiveLine(pull));

  await expectCheck(pull, "success", "authorized");
});
