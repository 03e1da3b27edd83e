import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import type { Job } from "../../src/core/jobs.ts";
import type { Notice } from "../../src/core/thread/notice.ts";
import { loadCheck, noteCheckRun, saveCheck, saveCheckRun } from "../../src/store/checks.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { prune } from "../../src/store/database/prune.ts";
import { finishDeliveries, pendingDeliveries, storeDelivery } from "../../src/store/deliveries.ts";
import { chargeSweep } from "../../src/store/queue/backlog.ts";
import { anyQueued, enqueue } from "../../src/store/queue/queue.ts";
import { loadRepository, pinLogin } from "../../src/store/repositories.ts";
import { DAMAGED, findStandings, saveStanding } from "../../src/store/standings.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { openTestStore } from "./open-test-store.ts";

const DAY = 86_400_000;
const NOW = 1000 * DAY;
const oid = (digit: string) => digit.repeat(40) as Oid;
const job: Job = { kind: "pull-request", repository: 1, number: 1 };
const pushed = (at: number): Notice => ({ kind: "pushed", push: { before: oid("a"), after: oid("b"), by: null, at } });

it("prunes deliveries that were handled a week ago, and does not take their replay for news", async () => {
  const { db } = await openTestStore();
  const [old, recent] = [NOW - 8 * DAY, NOW - 2 * DAY];
  await storeDelivery(db, "old", job, pushed(old), old);
  await storeDelivery(db, "recent", job, pushed(recent), recent);
  await finishDeliveries(db, await pendingDeliveries(db, job));
  await storeDelivery(db, "unhandled", job, pushed(old + 1), old);

  await prune(db, NOW);
  for (const at of [old, recent, NOW - 3 * DAY]) await storeDelivery(db, "again", job, pushed(at), NOW);

  const kept = await db.selectFrom("deliveries").select("guid").orderBy("guid").execute();
  expect(kept.map(({ guid }) => guid)).toEqual(["again", "recent", "unhandled"]);
  expect((await pendingDeliveries(db, job)).map(({ notice }) => notice)).toEqual([
    pushed(old + 1),
    pushed(NOW - 3 * DAY),
  ]);
});

it("prunes the places that a proposal left long ago, unless something is still to be published", async () => {
  const { db } = await openTestStore();
  for (const [repository, digit, live, age] of [
    [1, "a", false, 31],
    [1, "b", false, 29],
    [1, "c", true, 31],
    [2, "d", false, 31],
  ] as const) {
    const place = { commit: oid(digit), name: "countersign" };
    await saveStanding(db, { proposal: "p", repository, number: 1, ...place, live, standing: DAMAGED });
    await saveCheck(db, repository, place, { fingerprint: "f", passing: false, publishedAt: NOW - age * DAY });
  }
  await enqueue(db, { kind: "check", repository: 2, commit: oid("d"), name: "countersign" }, NOW);

  await prune(db, NOW);

  const left = ["b", "c", "d"].map(oid);
  expect((await findStandings(db, { proposal: "p" })).map(({ commit }) => commit).sort()).toEqual(left);
  expect((await db.selectFrom("checks").selectAll().execute()).map((row) => row.commit_id).sort()).toEqual(left);
});

it.each([
  ["its own run", 5, false],
  ["an older run", 4, false],
  ["a newer run", 6, true],
])("hears of %s, during a publish or after it", async (_name, run, again) => {
  const { db } = await openTestStore();
  for (const [digit, during] of [
    ["a", true],
    ["b", false],
  ] as const) {
    const place = { commit: oid(digit), name: "countersign" };
    const publish: Job = { kind: "check", repository: 1, ...place };
    await enqueue(db, publish, 0);
    await saveCheck(db, 1, place, { fingerprint: null, passing: false, publishedAt: 0 });
    if (during) await noteCheckRun(db, 1, place, run, 0);
    await db.deleteFrom("jobs").execute();
    await saveCheck(db, 1, place, { fingerprint: "red", passing: false, publishedAt: 0 });
    await saveCheckRun({ db, repository: 1, now: 0 }, place, 5);
    if (!during) await noteCheckRun(db, 1, place, run, 0);

    expect(await anyQueued(db, [publish])).toBe(again);
    expect(await loadCheck(db, 1, place)).toMatchObject({ fingerprint: again ? null : "red", passing: again });
  }
});

it("gives sweeps a tenth of the limit each hour, and nothing of its last fifth", async () => {
  const { db } = await openTestStore();
  const charge = async (remaining: number, now: number) => {
    await chargeSweep(db, 10, { requests: 3, rate: { limit: 15_000, remaining } }, now);
    return db.selectFrom("budgets").select(["spent", "allowance"]).executeTakeFirst();
  };
  expect(await charge(9000, NOW)).toEqual({ spent: 3, allowance: 1500 });
  expect(await charge(9000, NOW + 1)).toEqual({ spent: 6, allowance: 1500 });
  expect(await charge(2999, NOW + 2)).toEqual({ spent: 3006, allowance: 1500 });
  expect(await charge(9000, NOW + 3_600_000)).toEqual({ spent: 3, allowance: 1500 });
});

it("can be read, and only read, while a server has it open", async () => {
  const { db, close } = await openStoreForReading((await openTestStore()).url);
  onTestFinished(close);
  expect(await loadRepository(db, 2)).toEqual({ id: 2, installation: 20, owner: "acme", name: "r2" });
  await expect(pinLogin(db, 1, "someone", 1)).rejects.toThrow(/read-?only/);
});

it("creates nothing when asked to read a file that is missing", async () => {
  const path = join(tempFolder(), "missing.db");
  await expect(openStoreForReading(`sqlite:${path}`)).rejects.toThrow(/missing.db cannot be read/);
  expect(existsSync(path)).toBe(false);
});

it.each([
  "mysql://me:hunter2@127.0.0.1/db",
  "postgres://me:hunter2#x@127.0.0.1/db",
  "postgres://127.0.0.1:1/hunter2@x/db",
  "sqlite::memory:",
])("refuses %s without repeating it", async (url) => {
  const { message } = await openStore(url).catch((error) => error);
  expect(message).toContain("must name a SQLite file");
  expect(message).not.toContain("hunter2");
});
