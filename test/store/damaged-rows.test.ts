import { readdirSync, readFileSync } from "node:fs";
import { sql } from "kysely";
import { expect, it } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { findDamage, repair, STORED_JSON } from "../../src/store/database/repair.ts";
import { pendingDeliveries } from "../../src/store/deliveries.ts";
import { loadDocument } from "../../src/store/ledger/documents.ts";
import { readHistory } from "../../src/store/ledger/ledger.ts";
import { loadLinks, loadObjective, loadOffers } from "../../src/store/objectives.ts";
import { loadProposal } from "../../src/store/proposals.ts";
import { loadPushedCommits } from "../../src/store/pushed-commits.ts";
import { feedFromBacklog } from "../../src/store/queue/backlog.ts";
import { dueLeases } from "../../src/store/queue/leases.ts";
import { enqueueAll } from "../../src/store/queue/queue.ts";
import { loadPolicy } from "../../src/store/repositories.ts";
import { loadHints, loadRun, loadRunAnswer, unfinishedDispatches } from "../../src/store/runs.ts";
import { spansUpTo } from "../../src/store/spans.ts";
import { findStandings, loadGroup } from "../../src/store/standings.ts";
import { POSTGRES } from "../support/test-database.ts";
import { releasedFiles } from "../upgrade/released.ts";
import { openTestStore } from "./open-test-store.ts";

const SECRET = "plum-orchard";

/** A table, its row (`?` is the JSON), a read of it, and what that gives if it does not throw. */
const ROWS = [
  ["repositories", "3, 30, 'acme', 'r3', ?, 0, null", (db) => loadPolicy(db, 3)],
  ["repositories", "3, 30, 'acme', 'r3', null, 0, ?", (db) => loadPolicy(db, 3)],
  [
    "deliveries",
    "'d', 'g', '1/issue/4', ?, 0, 0, 0",
    (db) => pendingDeliveries(db, { kind: "issue", repository: 1, number: 4 }),
  ],
  ["proposals", "'1/pull/4', 1, 4, 'pull-request', 1, 'main', '', 0, ?", (db) => loadProposal(db, "1/pull/4")],
  ["objectives", "1, 4, ?", (db) => loadObjective(db, 1, 4)],
  ["offers", "1, 4, 'd', ?, 0", (db) => loadOffers(db, 1, 4, "d"), [{ draft: "d" }]],
  ["links", "1, 4, '1/pull/5', 5, ?", (db) => loadLinks(db, 1, 4)],
  ["pushed_commits", "1, 'c', 'p', ?, 1", (db) => loadPushedCommits(db, 1, ["c"])],
  ["runs", "1, 9, 0, ?, 0", (db) => loadRun(db, 1, 9)],
  ["run_answers", "1, 9, 1, ?", (db) => loadRunAnswer(db, 1, { run: 9, attempt: 1 })],
  ["dispatches", "'s', 1, 'w', 'claimed', 0, ?", (db) => unfinishedDispatches(db, 1, "w")],
  ["documents", "'d', ?", (db) => loadDocument(db, "d")],
  ["ledger", "1, 1, '1/pull/4', ?, 'h', 'k', 's'", (db) => readHistory(db, "1/pull/4")],
  ["jobs", "'1/repository', ?, 'repository', 1, 1, 0, 1, 0, null, 0, null, null", (db) => dueLeases(db, 1), []],
  ["backlog", "'1/sweep', ?, 1, 10, 0", (db) => feedFromBacklog(db, 1).then(() => dueLeases(db, 1)), []],
  ["dispatch_hints", "'h', 1, ?, 0", (db) => loadHints(db, 1), []],
  ["merge_groups", "1, 'c', ?", (db) => loadGroup(db, 1, "c"), null],
  ["spans", "1, 'a', 'b', ?, 0", (db) => spansUpTo(db, 1, "a"), []],
  [
    "standings",
    `'1/pull/4', 1, 4, '${"c".repeat(40)}', 'countersign', 1, ?`,
    (db) => findStandings(db, { proposal: "1/pull/4" }),
    [{ standing: { verdict: { reasons: ["cannot-evaluate"], mode: "enforce" } } }],
  ],
];

/** `row` has the first columns, and the others get their defaults. */
async function insert(db, table, row, json) {
  const { rows } = await (POSTGRES
    ? sql`select attname as name from pg_attribute where attrelid = ${table}::regclass and attnum > 0 order by attnum`
    : sql`select name from pragma_table_info(${table})`
  ).execute(db);
  const columns = rows.slice(0, row.split(",").length).map(({ name }) => `"${name}"`);
  await sql.raw(`insert into ${table} (${columns}) values (${row.replace("?", `'${json}'`)})`).execute(db);
}

it.for([`{"id":"${SECRET}"}`, `{"id":"${SECRET}`])("refuses %s in every table, and quotes none of it", async (json) => {
  const { db } = await openTestStore();
  expect(new Set(ROWS.map(([table]) => table))).toEqual(new Set(Object.keys(STORED_JSON)));
  for (const [table, row, read, instead] of ROWS) {
    await insert(db, table, row, json);
    const damage = await findDamage(db);
    expect(damage.map((one) => one.table)).toEqual([table]);
    expect(damage[0].message).not.toContain(SECRET);
    if (instead === undefined) await expect(read(db), table).rejects.toThrow(damage[0].message);
    else expect({ read: await read(db) }, table).toMatchObject({ read: instead });
    await db.deleteFrom(table).execute();
  }
});

it("repairs what GitHub can replace, and leaves authority and evidence as they are", async () => {
  const { db } = await openTestStore();
  for (const [table, row] of ROWS.slice(1)) await insert(db, table, row, "[");

  await repair(db, await findDamage(db), 0);

  // A merge group is rewritten by its own job, which the pass over any pull request wakes.
  const left = "dispatches documents ledger merge_groups objectives proposals pushed_commits run_answers runs";
  expect((await findDamage(db)).map(({ table }) => table).sort()).toEqual(left.split(" "));
});

it("queues the damaged jobs again that their keys describe, since no event brings a chore back", async () => {
  const { db } = await openTestStore();
  const jobs = [
    ...["recover", "survey", "feed", "prune"].map((kind) => ({ kind, repository: 0 })),
    { kind: "refusals", repository: 0, since: 0 },
    { kind: "pull-request", repository: 1, number: 4 },
  ];
  await enqueueAll(db, [...jobs, { kind: "run", repository: 1, run: 9 }], 0);
  await db.updateTable("jobs").set({ job: "x" }).execute();

  await repair(db, await findDamage(db), 0);

  const rows = await db.selectFrom("jobs").select("job").execute();
  expect(new Set(rows.map(({ job }) => JSON.parse(job)))).toEqual(new Set(jobs));
});

it("finds no damage in what 0.1.0 stored, before or after the upgrade", async () => {
  const { DATABASE_URL } = releasedFiles().env;
  for (const open of [openStoreForReading, openStore]) {
    const { db, close } = await open(DATABASE_URL);
    expect(await findDamage(db).finally(close)).toEqual([]);
  }
});

it("parses a column's JSON in one file only", () => {
  const src = new URL("../../src/", import.meta.url);
  const parsers = readdirSync(src, { recursive: true })
    .filter((path) => /^(store|redaction|engine)\/.*\.ts$/.test(path))
    .filter((path) => /(JSON\.parse|readJson)\(/.test(readFileSync(new URL(path, src), "utf8")));

  expect(parsers).toEqual(["store/rows.ts"]);
});
