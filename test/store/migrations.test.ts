import Sqlite from "better-sqlite3";
import { Kysely, Migrator, PostgresDialect, SqliteDialect, sql } from "kysely";
import pg from "pg";
import { expect, it, onTestFinished } from "vitest";
import { copyStore } from "../../src/store/database/copy-store.ts";
import { migrations } from "../../src/store/database/migrations.ts";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { prune } from "../../src/store/database/prune.ts";
import { pendingDeliveries } from "../../src/store/deliveries.ts";
import { loadLinks } from "../../src/store/objectives.ts";
import { offerMigrations } from "../../src/store/queue/offers.ts";
import { loadRunAnswer } from "../../src/store/runs.ts";
import { saveSpan, spansUpTo } from "../../src/store/spans.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { POSTGRES, testDatabase } from "../support/test-database.ts";
import { openTestStore } from "./open-test-store.ts";

const COMMIT = "a".repeat(40);
const ANSWER = { status: "granted", message: "Approved." };
const ASKED = {
  kind: "petitioned",
  by: { id: 7, login: "agent[bot]", bot: true },
  workflow: "deploy.yml",
  run: 9,
  attempt: 1,
  until: 5,
  action: { v: 1, kind: "workflow_dispatch", workflow: "w", ref: "r", commit: COMMIT, inputs: { kind: "petitioned" } },
};

async function emptyDatabase() {
  const { url, drop } = await testDatabase(tempFolder());
  onTestFinished(drop);
  return url;
}

/** A database as the second migration left it, with a row in each table that the third renames. */
async function olderDatabase() {
  const url = await emptyDatabase();
  const dialect = POSTGRES
    ? new PostgresDialect({ pool: new pg.Pool({ connectionString: url }) })
    : new SqliteDialect({ database: new Sqlite(url.replace("sqlite:", "")) });
  const db = new Kysely({ dialect });
  const getMigrations = async () => ({ ...migrations, ...(POSTGRES && offerMigrations) });
  await new Migrator({ db, provider: { getMigrations } }).migrateTo("002-pushes-and-redactions");
  for (const statement of [
    "insert into claims values (1, 4, '1/pull/5', 5, 'null')",
    `insert into petitions values (1, 9, 1, '${JSON.stringify(ANSWER)}')`,
    `insert into unclaimed_commits values (1, '${COMMIT}', 5)`,
    `insert into deliveries values ('id', 'guid', '1/issue/4', '${JSON.stringify(ASKED)}', 0, 0, 0)`,
  ])
    await sql.raw(statement).execute(db);
  await db.destroy();
  return url;
}

async function expectWhole(db) {
  expect(await loadLinks(db, 1, 4)).toEqual([{ issue: 4, proposal: "1/pull/5", number: 5, progress: null }]);
  expect(await loadRunAnswer(db, 1, { run: 9, attempt: 1 })).toEqual(ANSWER);
  expect(await db.selectFrom("passed_commits").select("commit_id").execute()).toEqual([{ commit_id: COMMIT }]);
  const [{ notice }] = await pendingDeliveries(db, { kind: "issue", repository: 1, number: 4 });
  expect(notice).toEqual({ ...ASKED, kind: "approval-asked" });
}

it("keeps the rows of the tables that it renames", async () => {
  const { db, close } = await openStore(await olderDatabase());

  await expectWhole(db).finally(close);
});

it("copies an older database's rows into the tables' new names", async () => {
  const source = await openStoreForReading(await olderDatabase());
  const target = await openStore(await emptyDatabase(), "alone");

  await copyStore(source.db, target.db, async () => {}).finally(source.close);

  await expectWhole(target.db).finally(target.close);
});

it("keeps a span for a week, apart from the deliveries", async () => {
  const { db } = await openTestStore();
  const span = { before: "b".repeat(40), after: COMMIT, tree: "c".repeat(40), commits: [{ id: COMMIT, shape: "s" }] };
  const day = 86_400_000;
  await saveSpan(db, 1, span, 0);
  await db.deleteFrom("deliveries").execute();

  await prune(db, 6 * day);
  expect([await spansUpTo(db, 1, COMMIT), await spansUpTo(db, 2, COMMIT)]).toEqual([[span], []]);
  await prune(db, 8 * day);
  expect(await spansUpTo(db, 1, COMMIT)).toEqual([]);
});
