import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { sql } from "kysely";
import { pino } from "pino";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { Job } from "../../src/core/jobs.ts";
import { saveCheck } from "../../src/store/checks.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { storeDelivery } from "../../src/store/deliveries.ts";
import { KeyFile } from "../../src/store/ledger/key-file.ts";
import { appendToLedger, checkChains } from "../../src/store/ledger/ledger.ts";
import { complete, dueLeases, type Lease, LeaseLost, pauseInstallation } from "../../src/store/queue/leases.ts";
import { offerDueJobs, takeLease } from "../../src/store/queue/offers.ts";
import { anyQueued, enqueue, enqueueAll, enqueueInBackground } from "../../src/store/queue/queue.ts";
import { queueState } from "../../src/store/queue/queue-state.ts";
import { SLOTS } from "../../src/store/queue/shares.ts";
import { loadPins, pinLogin, saveRepository } from "../../src/store/repositories.ts";
import { DAMAGED, saveStanding } from "../../src/store/standings.ts";
import type { Dispatcher, Runner, Store } from "../../src/store/store.ts";
import type { Db } from "../../src/store/tables.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { POSTGRES } from "../support/test-database.ts";
import { openTestStore } from "./open-test-store.ts";

const place = { commit: "a".repeat(40) as Oid, name: "countersign" };
const pull = (number: number, repository = 1): Job => ({ kind: "pull-request", repository, number });
const eventually = (check: () => unknown) => vi.waitFor(check, { timeout: 60_000 });

function dispatch(store: Store, work: (lease: Lease, db: Db) => unknown, options: Partial<Runner> = {}): Dispatcher {
  const dispatcher = store.dispatch({
    now: () => 1000,
    log: pino({ level: "silent" }),
    lease: 30_000,
    async run(lease, db) {
      await work(lease, db);
      await complete(db, lease);
    },
    ...options,
  });
  onTestFinished(() => dispatcher.stop());
  return dispatcher;
}

function latch(): { opened: Promise<void>; open(): void } {
  let open = () => {};
  const opened = new Promise<void>((resolve) => (open = resolve));
  return { opened, open };
}

it("runs a job once however often it was added, and once more if it is added while it runs", async () => {
  const store = await openTestStore();
  for (let i = 0; i < 3; i++) await enqueue(store.db, pull(1), 0);
  const steps: string[] = [];
  await dispatch(store, async () => {
    steps.push("start");
    for (let i = 0; steps.length === 1 && i < 3; i++) await enqueue(store.db, pull(1), 0, { urgent: true });
    await sleep(300);
    steps.push("end");
  }).idle();
  expect(steps).toEqual(["start", "end", "start", "end"]);
  expect(await anyQueued(store.db, [pull(1)])).toBe(false);
});

it("queues nothing for a delivery whose transaction fails", async () => {
  const store = await openTestStore();
  const failed = store.db.transaction().execute(async (db) => {
    await storeDelivery(db, "guid", pull(1), { kind: "changed", head: null }, 0);
    throw new Error("no");
  });
  await expect(failed).rejects.toThrow("no");
  const work = vi.fn();
  await dispatch(store, work).idle();
  expect(work).not.toHaveBeenCalled();
});

it("puts a withdrawal first, then the pass over a green, and sweeps last", async () => {
  const { db } = await openTestStore();
  await saveStanding(db, { proposal: "p", repository: 1, number: 3, ...place, live: true, standing: DAMAGED });
  await saveCheck(db, 1, place, { fingerprint: "f", passing: true, publishedAt: 0 });
  await enqueueInBackground(db, pull(1), 0);
  await enqueue(db, pull(2), 1);
  await enqueue(db, pull(3), 2);
  await enqueue(db, { kind: "check", repository: 1, ...place }, 3, { urgent: true });
  expect((await dueLeases(db, 3)).map(({ key }) => key)).toEqual([
    `1/check/${place.commit}/countersign`,
    "1/pull-request/3",
    "1/pull-request/2",
    "1/pull-request/1",
  ]);
});

it("withdraws a green while every ordinary worker is stuck", async () => {
  const store = await openTestStore();
  for (let number = 0; number < 20; number++) await enqueue(store.db, pull(number), 0);
  const { opened, open } = latch();
  const started: string[] = [];
  dispatch(store, ({ job }) => started.push(job.kind) && opened);
  onTestFinished(open);
  await eventually(() => expect(started).toHaveLength(SLOTS.ordinary));
  await enqueue(store.db, { kind: "check", repository: 1, ...place }, 0, { urgent: true });
  await eventually(() => expect(started.slice(SLOTS.ordinary)).toEqual(["check"]));
});

it("leaves room for another installation's work while three have every job hang, each with a long queue", async () => {
  const store = await openTestStore();
  for (const id of [3, 4]) await saveRepository(store.db, { id, installation: id * 10, owner: "acme", name: `r${id}` });
  const { opened, open } = latch();
  const started: number[] = [];
  const dispatcher = dispatch(store, ({ job }) => started.push(job.repository) && (job.repository === 4 || opened));
  onTestFinished(open);
  for (const [repository, share] of [10, 7, 4].entries()) {
    const jobs = Array.from({ length: 120 }, (_, number) => pull(number, repository + 1));
    await enqueueAll(store.db, jobs, 0, { urgent: true });
    dispatcher.wake();
    await eventually(() => expect(started.filter((one) => one === repository + 1)).toHaveLength(share));
  }

  await enqueueAll(store.db, [pull(1, 4), pull(2, 4)], 1);
  dispatcher.wake();

  await eventually(() => expect(started.slice(21)).toEqual([4, 4]));
});

it("holds back a paused installation's jobs and those not due, by the App's clock", async () => {
  const store = await openTestStore();
  const clock = { now: Date.now() + 3_600_000 };
  await pauseInstallation(store.db, 10, clock.now + 500);
  await pauseInstallation(store.db, 10, clock.now + 1);
  await enqueue(store.db, pull(1, 1), clock.now);
  await enqueue(store.db, pull(2, 2), clock.now);
  await enqueue(store.db, pull(2 ** 40, 2), clock.now + 100);
  const ran: string[] = [];
  const dispatcher = dispatch(store, ({ key }) => ran.push(key), { now: () => clock.now });
  for (const [step, key] of [
    [0, "2/pull-request/2"],
    [100, `2/pull-request/${2 ** 40}`],
    [400, "1/pull-request/1"],
  ] as const) {
    clock.now += step;
    await dispatcher.idle();
    expect(ran.splice(0)).toEqual([key]);
  }
});

it("sets a damaged job aside, runs the others, and mends it when it is added again", async () => {
  const store = await openTestStore();
  for (const number of [1, 2]) await enqueue(store.db, pull(number), 0);
  await store.db.updateTable("jobs").set({ job: '{"kind":"pull-' }).where("key", "=", "1/pull-request/1").execute();
  const ran: string[] = [];
  const dispatcher = dispatch(store, ({ key }) => ran.push(key));
  await dispatcher.idle();
  expect(ran.splice(0)).toEqual(["1/pull-request/2"]);
  expect((await queueState(store.db, 1000)).jobs).toMatchObject([
    { state: "set-aside", error: expect.stringContaining("1/pull-request/1 of the table jobs is damaged") },
  ]);

  await enqueue(store.db, pull(1), 0);
  await dispatcher.idle();
  expect(ran).toEqual(["1/pull-request/1"]);
});

it("withdraws a green that was queued as ordinary work, behind a long queue", async () => {
  const store = await openTestStore();
  const check: Job = { kind: "check", repository: 1, ...place };
  await enqueueAll(
    store.db,
    Array.from({ length: 300 }, (_, number) => pull(number)),
    0,
  );
  const { opened, open } = latch();
  const started: string[] = [];
  const dispatcher = dispatch(store, ({ job }) => started.push(job.kind) && opened);
  onTestFinished(open);
  await eventually(() => expect(started).toHaveLength(SLOTS.ordinary));
  await enqueue(store.db, check, 0);
  if (POSTGRES) await offerDueJobs(store.db, 1000);
  await enqueue(store.db, check, 0, { urgent: true });
  await eventually(() => expect(started.slice(SLOTS.ordinary)).toEqual(["check"]));

  open();
  await dispatcher.idle();
  expect(started).toHaveLength(301);
});

it("keeps one chain when many jobs of a repository append at once", async () => {
  const store = await openTestStore();
  for (let number = 0; number < 40; number++) await enqueue(store.db, pull(number), 0);
  const signer = new KeyFile(join(tempFolder(), "ledger.key"));
  signer.create();
  const event = { type: "unevaluated", head: place.commit, cause: "test" } as const;
  const runs = vi.fn(({ key }: Lease, db: Db) =>
    db.transaction().execute((db) => appendToLedger(db, 1, [{ subject: key, event }], 0, signer)),
  );
  await dispatch(store, runs).idle();
  expect(runs).toHaveBeenCalledTimes(40);
  expect(await checkChains(store.db)).toEqual({ entries: 40, broken: [] });
});

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  it("never runs one key on two replicas at once", async () => {
    const first = await openTestStore();
    const second = await openStore(first.url);
    onTestFinished(second.close);
    const running = new Set<string>();
    const overlaps: string[] = [];
    const work = async ({ key }: Lease) => {
      if (running.has(key)) overlaps.push(key);
      running.add(key);
      await sleep(20);
      running.delete(key);
    };
    const works = [vi.fn(work), vi.fn(work)] as const;
    const dispatchers = [dispatch(first, works[0]), dispatch(second, works[1])];
    for (let i = 0; i < 400; i++) {
      await enqueue(first.db, pull(i % 5), 0);
      dispatchers[i % 2]?.wake();
    }
    for (const dispatcher of dispatchers) await dispatcher.idle();
    expect(overlaps).toEqual([]);
    for (const one of works) expect(one).toHaveBeenCalled();
  });

  it("runs the jobs of a replica that died, whether or not it had their leases, and keeps none of its offers", async () => {
    const store = await openTestStore();
    for (const number of [1, 2]) await enqueue(store.db, pull(number), 0);
    await offerDueJobs(store.db, 1000);
    await sql`update graphile_worker._private_jobs set locked_by = 'dead', locked_at = now()`.execute(store.db);
    const hold = { key: "1/pull-request/1", holder: "dead/1" };
    await takeLease(store.db, hold, 1000, 1000);
    const ran: string[] = [];
    await dispatch(store, ({ key }) => ran.push(key), { lease: 3000 }).idle();
    expect(ran.toSorted()).toEqual(["1/pull-request/1", "1/pull-request/2"]);
    await eventually(async () =>
      expect((await sql`select from graphile_worker.jobs`.execute(store.db)).rows).toEqual([]),
    );
  });

  it("keeps a slow job's lease, and refuses every write of one whose lease has ended", async () => {
    const store = await openTestStore();
    await enqueue(store.db, pull(1), 0);
    const { opened, open } = latch();
    const views: Db[] = [];
    dispatch(store, (_lease, db) => views.push(db) && opened, { lease: 3000 });
    onTestFinished(open);
    const heldUntil = async () => (await store.db.selectFrom("jobs").selectAll().executeTakeFirstOrThrow()).held_until;
    await eventually(() => expect(views).toHaveLength(1));
    const firstEnd = Number(await heldUntil());
    await eventually(async () => expect(await heldUntil()).toBeGreaterThan(firstEnd + 3000));
    expect(views).toHaveLength(1);

    await store.db.updateTable("jobs").set({ holder: "silent/1", held_until: 0 }).execute();
    await eventually(() => expect(views).toHaveLength(2));
    const [stale, fresh] = views as [Db, Db];
    await expect(pinLogin(stale, 1, "alone", 1)).rejects.toThrow(LeaseLost);
    await expect(stale.transaction().execute((db) => pinLogin(db, 1, "together", 2))).rejects.toThrow(LeaseLost);
    await pinLogin(fresh, 1, "holder", 3);
    expect(await loadPins(stale, 1)).toEqual(new Map([["holder", 3]]));
  });
});
