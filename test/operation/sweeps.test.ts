import { expect, it } from "vitest";
import { expectCheck } from "../support/world.ts";
import { startTimed as start } from "./start-timed.ts";

const MINUTE = 60_000;

it("fetches failed deliveries at start and every 5 minutes, and sweeps every 15", async () => {
  const { sandbox, agent, reviewer, wait, restartApp, settle } = await start();
  const pull = await agent.propose("work", { "src/a.ts": "a\n" });
  const lose = async (step: () => Promise<unknown>, traceless: boolean) => {
    sandbox.webhooks.hold();
    await step();
    sandbox.webhooks.release(() => [], { traceless });
  };

  await lose(() => reviewer.approve(pull), false);
  await wait(5 * MINUTE);
  await expectCheck(pull, "success", "authorized");

  await lose(() => reviewer.comment(pull, "/revoke"), true);
  await wait(10 * MINUTE);
  await expectCheck(pull, "action_required", "approval-needed");

  await lose(async () => agent.deleteComment(await reviewer.comment(pull, "/deny")), false);
  await restartApp();
  await settle();
  await expectCheck(pull, "failure", "denied");
});

it("sweeps greens first, stops at its share of the rate limit, and goes on in the next hour", async () => {
  const { sandbox, agent, reviewer, wait } = await start();
  const pulls = [];
  for (let i = 0; i < 20; i++) pulls.push(await agent.propose(`work-${i}`, { [`src/${i}.ts`]: "a\n" }));
  const green = pulls.at(-1) as (typeof pulls)[number];
  await reviewer.approve(green);
  const read: number[] = [];
  sandbox.observe((exchange) => {
    const number =
      exchange.kind === "graphql" && (exchange.body as { variables: { number?: number } }).variables.number;
    if (number) read.push(number);
  });
  sandbox.limits.requestsPerHour = 100;
  const before = sandbox.requests.length;

  await wait(61 * MINUTE);

  expect(read.slice(0, 2)).toContain(green.number);
  const spent = sandbox.requests.slice(before).filter(({ path }) => !path.startsWith("/app/")).length;
  expect(spent).toBeGreaterThanOrEqual(10);
  expect(spent).toBeLessThanOrEqual(12);

  const inFirstRound = read.length;
  await wait(16 * MINUTE);
  expect(read.slice(inFirstRound)).toEqual([green.number]);

  for (let hour = 0; hour < 5; hour++) await wait(61 * MINUTE);
  expect(new Set(read).size).toBe(pulls.length);
});

it("sweeps a green every 15 minutes, though idle repositories take the share of many hours", async () => {
  const { sandbox, agent, reviewer, wait } = await start();
  const pull = await agent.propose("work", { "src/a.ts": "a\n" });
  await reviewer.approve(pull);
  for (let i = 0; i < 40; i++) await sandbox.addRepository(`idle-${i}`, { "README.md": "Idle\n" });
  sandbox.limits.requestsPerHour = 250;
  await wait(61 * MINUTE);
  const [passes, idle] = [new Set(), new Set()];
  let round = 0;
  sandbox.observe((exchange) => {
    const { number, name } = (exchange.kind === "graphql" && exchange.body.variables) || {};
    if (number === pull.number) passes.add(round);
    if (name?.startsWith("idle-")) idle.add(name);
  });

  for (; round < 8; round++) await wait(15 * MINUTE);

  expect(passes.size).toBe(8);
  expect(idle.size).toBeGreaterThan(15);
});
