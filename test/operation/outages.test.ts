import { expect, it, vi } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { expectCheck, POLICY } from "../support/world.ts";
import { startTimed } from "./start-timed.ts";

const SECOND = 1000;
const MINUTE = 60 * SECOND;
const DAY = 1440 * MINUTE;

it("resumes within a minute of a 40-minute outage, and asks little meanwhile", async () => {
  const { sandbox, agent, reviewer, wait } = await startTimed();
  const pulls = [];
  for (const name of ["doomed", "a", "b", "c"]) pulls.push(await agent.propose(name, { [`src/${name}.ts`]: "a\n" }));
  const [doomed, ...others] = pulls;
  // This one fails for a reason of its own, also afterwards.
  sandbox.fail(({ body }) => body?.variables?.number === doomed.number, { status: 502 });
  const repair = sandbox.fail(() => true, { status: 503 });
  for (const pull of pulls) await reviewer.approve(pull);
  for (let minute = 0; minute < 30; minute += 2) await wait(2 * MINUTE);
  const before = sandbox.requests.length;
  for (let time = 0; time < 10 * MINUTE; time += 15 * SECOND) await wait(15 * SECOND);
  const asked = sandbox.requests.slice(before).filter(({ path }) => !path.startsWith("/app/"));

  repair();
  for (let time = 0; time < MINUTE; time += 5 * SECOND) await wait(5 * SECOND);

  for (const pull of others) await expectCheck(pull, "success", "authorized");
  expect(asked.length).toBeLessThanOrEqual(6 * 10);
});

it.for([
  ["30 days ahead", 30 * DAY, false],
  ["30 days ahead, and is set right while no server runs", 30 * DAY, true],
  ["30 days behind", -30 * DAY, false],
] as const)("goes on as before after the clock was %s", async ([, by, restart]) => {
  const { sandbox, agent, reviewer, maintainer, wait, skew, restartApp, settle, env } = await startTimed();
  const { db, close } = await openStoreForReading(env.DATABASE_URL);
  const kept = async () => (await db.selectFrom("deliveries").select("id").execute()).map(({ id }) => id);
  const lose = async (step: () => Promise<unknown>, traceless: boolean) => {
    sandbox.webhooks.hold();
    await step();
    sandbox.webhooks.release(() => [], { traceless });
  };
  const pull = await agent.propose("work", { "src/a.ts": "a\n" });
  const earlier = await kept();

  skew.by = by;
  await wait(SECOND);
  await maintainer.push("main", { [POLICY]: "expires: { pull_request: 2h }\n" });
  sandbox.fail(({ installation }) => installation !== undefined, {
    status: 429,
    headers: { "retry-after": "60" },
    times: 1,
  });
  const limited = await agent.propose("limited", { "src/b.ts": "b\n" });
  const setRight = () => Object.assign(skew, { by: 0 });
  await (restart ? restartApp(setRight).then(settle) : setRight());
  await wait(MINUTE);

  await expectCheck(limited, "action_required", "approval-needed");
  expect(await kept()).toEqual(expect.arrayContaining(earlier));
  await lose(() => reviewer.approve(pull), false);
  await wait(5 * MINUTE);
  await expectCheck(pull, "success", "authorized");
  await lose(() => reviewer.comment(pull, "/revoke"), true);
  await wait(15 * MINUTE);
  await expectCheck(pull, "action_required", "approval-needed");

  await maintainer.push("main", { [POLICY]: "expires: { pull_request: 1h }\n" });
  expect((await db.selectFrom("repositories").select("policy").executeTakeFirstOrThrow()).policy).toContain("3600");
  await reviewer.approve(pull);
  await expectCheck(pull, "success", "authorized");
  const marks = await db.selectFrom("marks").selectAll().execute().finally(close);
  const [{ at: now }] = marks.filter(({ name }) => name === "deliveries-read");
  expect(marks.filter(({ at }) => at > now + 10 * MINUTE)).toEqual([]);
  await wait(61 * MINUTE);
  await expectCheck(pull, "action_required", "approval-expired");
});

it("gives back an approval that only seemed to have expired", async () => {
  const { agent, reviewer, wait, skew } = await startTimed();
  const pull = await agent.propose("work", { "src/a.ts": "a\n" });
  await reviewer.approve(pull);

  skew.by = 30 * DAY;
  await wait(SECOND);
  await expectCheck(pull, "action_required", "approval-expired");
  skew.by = 0;
  await wait(SECOND);

  await expectCheck(pull, "success", "authorized");
});

it("keeps a token for its hour, and not one that it got while the date was ahead", async () => {
  const { sandbox, agent, restartApp, settle } = await startTimed();
  let minted = 0;
  sandbox.observe((exchange) => {
    if (exchange.kind === "rest" && exchange.path.endsWith("/access_tokens")) minted += 1;
  });
  const { now } = Date;
  const date = vi.spyOn(Date, "now").mockImplementation(() => now() + 30 * DAY);
  await restartApp()
    .then(settle)
    .finally(() => date.mockRestore());
  const whileAhead = minted;

  await agent.propose("a", { "src/a.ts": "a\n" });
  await expectCheck(await agent.propose("b", { "src/b.ts": "b\n" }), "action_required", "approval-needed");

  expect([whileAhead, minted]).toEqual([1, 2]);
});
