import { expect } from "vitest";
import { eventsOf } from "../support/ledger.ts";
import { approvedProposal, EDIT, expectCheck, POLICY, story, type World } from "../support/world.ts";

story("retargeting the lowest layer of a stack voids the approvals of those above it", async ({ world }) => {
  const { maintainer, agent, reviewer } = world;
  await maintainer.setBranch("release", await maintainer.push("main", { [POLICY]: "branches: [main, release]\n" }));
  const lower = await agent.propose("lower", EDIT, { base: "release" });
  const middle = await agent.propose("middle", { "src/middle.ts": "middle" }, { base: "lower" });
  const upper = await agent.propose("upper", { "src/upper.ts": "upper" }, { base: "middle" });
  await world.sandbox.stack(world.name, [lower.number, middle.number, upper.number]);
  await world.settle();
  for (const pull of [middle, upper]) await reviewer.approve(pull);

  await agent.edit(lower, { base: "main" });
  await reviewer.approve(lower);

  for (const pull of [middle, upper]) await expectCheck(pull, "failure", "digest-mismatch");
});

/** A change is approved for `main`, and a person's pull request takes `main` into `release`. */
async function approvedAbovePromotion(world: World) {
  const { maintainer, reviewer2 } = world;
  await maintainer.setBranch("release", await maintainer.push("main", { [POLICY]: "branches: [main, release]\n" }));
  const { pull } = await approvedProposal(world);
  await maintainer.push("main", { "src/next.ts": "next" });
  const promotion = await reviewer2.open("main", { base: "release" });
  return { pull, stack: () => world.sandbox.stack(world.name, [promotion.number, pull.number], "agent[bot]") };
}

story("an approval for the default branch does not follow a stack to another", async ({ world }) => {
  const { pull, stack } = await approvedAbovePromotion(world);

  await stack();
  await world.settle();

  const { digest } = await expectCheck(pull, "failure", "digest-mismatch");
  await world.reviewer.approve(pull);
  expect((await expectCheck(pull, "success", "authorized")).digest).toBe(digest);
});

story("nor does it authorize a merge there that came before the App looked", async ({ world }) => {
  const { pull, stack } = await approvedAbovePromotion(world);

  await world.unannounced(async () => {
    await stack();
    await world.agent.send("PUT", `/pulls/${pull.number}/merge-async`, {});
  });

  expect((await pull.state()).merged).toBe(true);
  expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "merge", reasons: ["digest-mismatch"] }]);
});
