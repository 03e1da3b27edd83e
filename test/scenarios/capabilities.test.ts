import { expect } from "vitest";
import { approvedProposal, EDIT, expectCheck, OTHER_EDIT, POLICY, story } from "../support/world.ts";

const DAY = 86_400_000;

const may = (capability: string): Record<string, string> => ({
  [POLICY]: `agents:\n  coder:\n    users: ["agent[bot]"]\n    may: ${capability}\n`,
});

story("no command lets an agent past the paths of its capability", async ({ world }) => {
  const { agent, agent2, maintainer } = world;
  await maintainer.push("main", may('{ paths: ["src/**", "!src/billing/**"] }'));
  const { pull } = await approvedProposal(world);

  await agent.push("work", { "src/Billing/tax.ts": "export {};\n" });
  await maintainer.comment(pull, `/allow **\n${(await pull.check()).linesToCopy}`);

  const check = await pull.check();
  expect(check.reasons).toEqual(["no-capability"]);
  expect(check.summary).toContain("the capability of `coder` leaves out `src/Billing/tax.ts`");
  expect(check.text).toMatch(/tax\.ts.*outside the capability of `coder`/);
  await agent2.rebase("work");
  await expectCheck(pull, "failure", "no-capability");
  const unlimited = await agent2.propose("other", { "src/billing/tax.ts": "export {};\n" });
  await expectCheck(unlimited, "action_required", "approval-needed");
});

story("a use is taken by a pass, given back by closing, and spent by merging", async ({ world }) => {
  const { agent, reviewer } = world;
  await world.maintainer.push("main", may("{ uses: 1 }"));
  const second = await agent.propose("second", OTHER_EDIT);
  const { pull: first } = await approvedProposal(world);

  await reviewer.approve(second);
  expect((await expectCheck(second, "failure", "no-capability")).summary).toContain("no uses left");
  await agent.close(first);
  await expectCheck(second, "success", "authorized");
  await agent.merge(second);

  await expectCheck(await agent.propose("third", EDIT), "failure", "no-capability");
});

story("two approvals at once do not share the last use", async ({ world }) => {
  await world.maintainer.push("main", may("{ uses: 1 }"));
  const pulls = [await world.agent.propose("one", EDIT), await world.agent.propose("two", OTHER_EDIT)];

  await world.unannounced(() => Promise.all(pulls.map((pull) => world.reviewer.approve(pull))));
  await world.wait(60_000);

  const checks = await Promise.all(pulls.map((pull) => pull.check()));
  expect(checks.flatMap(({ reasons }) => reasons).sort()).toEqual(["authorized", "no-capability"]);
});

story("a capability's expiry turns a green check with no event", async ({ world }) => {
  await world.maintainer.push("main", may(`{ expires: "${new Date(world.now() + 2 * DAY).toISOString()}" }`));
  const { pull } = await approvedProposal(world);

  await world.wait(DAY);
  await expectCheck(pull, "success", "authorized");
  await world.wait(DAY);

  expect((await expectCheck(pull, "failure", "no-capability")).summary).toContain("has expired");
});
