import { expect } from "vitest";
import type { PullRequest } from "../../src/sandbox/script/pull-request.ts";
import { DEPLOY, GATED, setStage } from "../support/executions.ts";
import { eventsOf, exportOf, publicKeyOf, verifyText } from "../support/ledger.ts";
import { approveLine, EDIT, expectCheck, expectRefused, POLICY, story, type World } from "../support/world.ts";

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

async function withTooManyOwners({ agent, maintainer }: World): Promise<PullRequest> {
  const owners = Array.from({ length: 201 }, (_, at) => `@owner${at}`).join(" ");
  await maintainer.push("main", { [POLICY]: "approvers: { codeowners: true }\n", CODEOWNERS: `/crowd/ ${owners}\n` });
  const pull = await agent.propose("work", { ...EDIT, "crowd/a.ts": "a" });
  await expectCheck(pull, "failure", "too-large");
  return pull;
}

story("the merge of a pull request with too many owners is recorded as a bypass", async ({ world }) => {
  await world.maintainer.merge(await withTooManyOwners(world));
  await world.wait(60_000);

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ reasons: expect.arrayContaining(["too-large"]) }]);
  const { counts } = await verifyText(await exportOf(world), { key: publicKeyOf(world) });
  expect(counts).toMatchObject({ merges: 0, bypasses: 1 });
});

story.for([
  ["/countersign", "action_required", "approval-needed"],
  ["/approve", "action_required", "approval-needed"],
  ["/deny", "failure", "denied"],
] as const)(
  "a %s on a pull request with too many owners does not keep a smaller push from being judged",
  async ([command, conclusion, reason], { world }) => {
    const { agent, reviewer } = world;
    const pull = await withTooManyOwners(world);
    await reviewer.comment(pull, command);
    await world.wait(2000);

    await agent.push("work", { "crowd/a.ts": null });
    await world.wait(60_000);

    await expectCheck(pull, conclusion, reason);
    await reviewer.approve(pull);
    await expectCheck(pull, "success", "authorized");
  },
);

story.for([
  ["200 trailers", Array.from({ length: 200 }, (_, at) => `Signed-off-by: A <a${at}@example.com>\n`).join("")],
  ["65,536 characters", "* Fix a test\n\n".repeat(3000)],
] as const)("an agent's mark amid more than %s governs a person's pull request", async ([, rest], { world }) => {
  const { reviewer, clone } = world;
  const message = `Squash\n\n${rest}Co-authored-by: Claude <noreply@anthropic.com>\n${rest.replaceAll("A <a", "B <b")}`;
  await reviewer.setBranch("work", await reviewer.commit([clone.tip("main")], EDIT, message));

  await expectCheck(await reviewer.open("work"), "action_required", "approval-needed");
});
