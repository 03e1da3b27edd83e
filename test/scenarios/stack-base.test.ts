import { EDIT, expectCheck, POLICY, story } from "../support/world.ts";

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
