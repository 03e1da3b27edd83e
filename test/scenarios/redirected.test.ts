import { expect } from "vitest";
import { eventsOf } from "../support/ledger.ts";
import { EDIT, expectCheck, OTHER_EDIT, POLICY, story, type World } from "../support/world.ts";

/** A person builds on a scratch branch, where the agent has left a commit in somebody else's name. */
async function intoScratch({ agent, reviewer, reviewer2, clone }: World) {
  await agent.setBranch("scratch", await reviewer2.commit([clone.tip("main")], { "src/planted.ts": "planted" }));
  return reviewer.propose("work", EDIT, { base: "scratch" });
}

story.for([
  ["agent", "action_required", "approval-needed"],
  ["reviewer", "success", "not-governed"],
] as const)("a person's pull request that the %s retargets: %s", async ([who, conclusion, reason], { world }) => {
  const pull = await intoScratch(world);

  await world[who].edit(pull, { base: "main" });

  await expectCheck(pull, conclusion, reason);
});

story("an agent's retarget counts though it came before the App had read the pull request", async ({ world }) => {
  const pull = await world.unannounced(
    async () => {
      const opened = await intoScratch(world);
      await world.agent.edit(opened, { base: "main" });
      return opened;
    },
    (held) => held.slice(0, -1),
  );

  await expectCheck(pull, "action_required", "approval-needed");
  await world.reviewer2.approve(pull);
  await expectCheck(pull, "success", "authorized");
});

story("an agent that retargets a person's pull request and merges on its old green is reported", async ({ world }) => {
  const { maintainer, agent } = world;
  await maintainer.setBranch("release", await maintainer.push("main", { [POLICY]: "branches: [main, release]\n" }));
  const pull = await world.reviewer.propose("work", EDIT, { base: "release" });

  await world.unannounced(async () => {
    await agent.edit(pull, { base: "main" });
    await agent.merge(pull);
  });

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "merge" }]);
});

story.for([
  ["agent", "action_required", "approval-needed"],
  ["reviewer", "success", "not-governed"],
] as const)("a person's pull request that the %s reopens: %s", async ([who, conclusion, reason], { world }) => {
  const pull = await world.reviewer.propose("work", EDIT);
  await world.reviewer.close(pull);

  await world[who].reopen(pull);

  await expectCheck(pull, conclusion, reason);
});

story("a person's stack is not governed because an agent merged its lowest layer", async ({ world }) => {
  const lower = await world.reviewer.propose("lower", EDIT);
  const upper = await world.reviewer.propose("upper", OTHER_EDIT, { base: "lower" });
  await world.sandbox.stack(world.name, [lower.number, upper.number]);
  await world.settle();

  await world.agent.send("PUT", `/pulls/${lower.number}/merge-async`, {});

  expect((await upper.state()).base.ref).toBe("main");
  await expectCheck(upper, "success", "not-governed");
});
