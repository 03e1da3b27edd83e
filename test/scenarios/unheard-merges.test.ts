import { expect } from "vitest";
import { eventsOf } from "../support/ledger.ts";
import { approvedProposal, EDIT, story, type World } from "../support/world.ts";

async function sweepAfterLosing(world: World, steps: () => Promise<void>): Promise<void> {
  await world.recover();
  world.sandbox.webhooks.hold();
  await steps().finally(() => world.sandbox.webhooks.release(() => [], { traceless: true }));
  await world.recover();
}

story("the sweep records, once, a pull request that was opened and merged on another's green", async ({ world }) => {
  const { agent2 } = world;
  await approvedProposal(world);

  await sweepAfterLosing(world, async () => {
    await agent2.setBranch("twin", world.clone.tip("work"));
    await agent2.merge(await agent2.open("twin"), "squash");
  });
  await world.recover();

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "merge", by: { login: "agent2[bot]" } }]);
});

story("the sweep records a closed pull request that was reopened and merged on another's green", async ({ world }) => {
  const { agent, agent2, reviewer } = world;
  const pull = await agent.propose("work", EDIT);
  await agent2.setBranch("twin", world.clone.tip("work"));
  const twin = await agent2.open("twin");
  await agent2.close(twin);
  await reviewer.approve(pull);

  await sweepAfterLosing(world, async () => {
    await agent2.reopen(twin);
    await agent2.merge(twin, "squash");
  });

  expect(await eventsOf(world, "bypassed")).toMatchObject([{ how: "merge", by: { login: "agent2[bot]" } }]);
});

story("a sweep does not read again a person's pull request whose merge was announced", async ({ world }) => {
  const { reviewer, sandbox } = world;
  await world.recover();
  const pull = await reviewer.propose("work", EDIT);
  await reviewer.merge(pull);
  const reads: unknown[] = [];
  sandbox.observe((exchange) => {
    const { name, number } = (exchange.kind === "graphql" && exchange.byApp && exchange.body.variables) || {};
    if (name === world.name) reads.push(number);
  });

  await world.recover();

  expect(reads).toContain(undefined);
  expect(reads).not.toContain(pull.number);
});
