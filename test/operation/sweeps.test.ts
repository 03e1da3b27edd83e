import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { startSandboxWithApp } from "../../src/cli/start-sandbox-with-app.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clock } from "../support/clock.ts";
import { directCast } from "../support/direct-clone.ts";
import { fetchDirectly } from "../support/direct-fetch.ts";
import { testDatabase } from "../support/test-database.ts";
import { expectCheck } from "../support/world.ts";

const MINUTE = 60_000;

async function start() {
  const dir = tempFolder();
  const database = await testDatabase(dir);
  const clock = new Clock();
  const { now } = clock;
  const running = await startSandboxWithApp({ dataDir: join(dir, "data"), now, env: { DATABASE_URL: database.url } });
  onTestFinished(fetchDirectly(running.sandbox));
  onTestFinished(() => running.close().then(database.drop));
  const { sandbox, settle } = running;
  const cast = await directCast({
    sandbox,
    repo: sandbox.repo,
    dir: join(dir, "clone"),
    settle: () => settle().then(clock.tick),
    now,
  });
  const wait = (milliseconds: number) => {
    clock.advance(milliseconds);
    return settle();
  };
  return { ...running, ...cast, wait };
}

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
  await wait(16 * MINUTE);

  expect(read.slice(0, 2)).toContain(green.number);
  const spent = sandbox.requests.slice(before).filter(({ path }) => !path.startsWith("/app/")).length;
  expect(spent).toBeGreaterThanOrEqual(10);
  expect(spent).toBeLessThanOrEqual(12);

  for (let hour = 0; hour < 5; hour++) await wait(61 * MINUTE);
  expect(new Set(read).size).toBe(pulls.length);
});
