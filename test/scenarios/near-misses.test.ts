import { expect } from "vitest";
import {
  approvedProposal,
  approveLine,
  EDIT,
  expectCheck,
  expectRefused,
  OTHER_EDIT,
  POLICY,
  story,
} from "../support/world.ts";

const UNANSWERED = { thumbsUp: false, replies: [] };

story("what is nearly a command does nothing, and is told what is missing", async ({ world }) => {
  const { agent, reviewer } = world;
  const pull = await agent.propose("work", EDIT);

  await expectRefused(pull, await reviewer.comment(pull, "/lgtm"), approveLine(await pull.check()));
  await expectRefused(pull, await reviewer.comment(pull, "LGTM /approve"), "`/approve` has to start its line");
  await expectRefused(pull, await reviewer.comment(pull, "/dney"), "Did you mean `/deny`?");

  await expectCheck(pull, "action_required", "approval-needed");
});

story("a near miss is left alone where it may be another bot's, or changes nothing", async ({ world }) => {
  const { agent, maintainer, outsider, reviewer } = world;
  const [pull, human] = [await agent.propose("work", EDIT), await maintainer.propose("own", OTHER_EDIT)];

  expect(await human.answerTo(await reviewer.comment(human, "/lgtm"))).toEqual(UNANSWERED);
  for (const user of [agent, outsider])
    expect(await pull.answerTo(await user.comment(pull, "/lgtm"))).toEqual(UNANSWERED);
  await reviewer.approve(pull);
  expect(await pull.answerTo(await maintainer.comment(pull, "/lgtm"))).toEqual(UNANSWERED);
});

story("an approval that leaves the check red is told what is still needed", async ({ world }) => {
  await world.maintainer.push("main", { [POLICY]: "approvals: { moderate: 2, high: 2, critical: 2 }" });
  const pull = await world.agent.propose("work", EDIT);

  await expectRefused(pull, await world.reviewer.approve(pull), /is recorded.*1 more approval/s);
});

story("a command on a merged pull request is told that it came too late", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  const line = approveLine(await pull.check());
  await world.agent.merge(pull);

  for (const command of [line, "/deny", "/revoke"])
    await expectRefused(pull, await world.reviewer2.comment(pull, command), "came too late");
});

story("a /revoke in an oversized comment is answered as a /revoke", async ({ world }) => {
  const pull = await world.agent.propose("work", EDIT);

  const comment = await world.reviewer.comment(pull, `/revoke\n${"/countersign\n".repeat(20)}`);

  await expectRefused(pull, comment, /^(?!.*approve cancel).*`\/revoke` was refused/s);
});
