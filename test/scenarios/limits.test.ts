import { expect } from "vitest";
import { DEPLOY, GATED, setStage } from "../support/executions.ts";
import { approveLine, EDIT, expectCheck, expectRefused, POLICY, story } from "../support/world.ts";

const NESTED = `${">".repeat(190)} a\n\n`;

story("a comment past a limit takes approvals back and denies, and neither approves nor lifts", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await expectRefused(
    pull,
    await reviewer.comment(pull, NESTED + approveLine(await pull.check())),
    "50 levels of quotes",
  );
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");

  await maintainer.comment(pull, `${NESTED}/revoke @reviewer`);
  await expectCheck(pull, "action_required", "approval-needed");

  await reviewer.comment(pull, `${"/countersign\n".repeat(20)}/deny`);
  await reviewer.comment(pull, `${NESTED}/revoke`);
  await maintainer.comment(pull, `${NESTED}/revoke @reviewer`);
  await expectCheck(pull, "failure", "denied");

  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("a workflow whose aliases stand for too much cannot be dispatched", async ({ world }) => {
  const issue = await setStage(world, {
    [DEPLOY]: `${GATED}\nx: &x [${"a,".repeat(300)}]\ny: [${"*x,".repeat(300)}]\n`,
  });

  await expectRefused(issue, await world.agent.comment(issue, "/dispatch deploy.yml target=prod"), "50000 values");
});

story("a pull request whose policy is nested too deeply is told so", async ({ world }) => {
  const pull = await world.agent.propose("work", { [POLICY]: "[".repeat(16_000) });

  expect((await pull.check()).summary).toContain("nested more than 50 deep");
});
