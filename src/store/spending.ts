import { type RawBuilder, sql } from "kysely";
import { type Slot, SPAN, type Spent } from "../core/pacing.ts";
import { prepared } from "./prepared.ts";
import type { Db, Tables } from "./tables.ts";

// The count is in the database so that replicas and restarts share it. Replicas that write at the same instant can pass a
// limit by one write each.

const SLOT = 2000;
const MINUTE = 60_000;

const insert = prepared((db, row: Tables["spending"]) =>
  db
    .insertInto("spending")
    .values(row)
    .onConflict((conflict) =>
      conflict.columns(["installation_id", "at", "account_id"]).doUpdateSet({
        requests: sql`spending.requests + excluded.requests`,
        writes: sql`spending.writes + excluded.writes`,
        content: sql`spending.content + excluded.content`,
      }),
    ),
);

export async function addSpending(
  db: Db,
  installation: number,
  account: number,
  spent: Spent,
  now: number,
): Promise<void> {
  await insert(db, { installation_id: installation, at: now - (now % SLOT) + SLOT, account_id: account, ...spent });
}

const select = prepared((db, installation: number, account: number, from: number, recent: number, to: number) => {
  const sum = (column: keyof Spent, where = sql`true`): RawBuilder<number> =>
    sql`cast(sum(case when ${where} then ${sql.ref(column)} else 0 end) as bigint)`;
  const own = sql`account_id = ${account}`;
  return db
    .selectFrom("spending")
    .select([
      sql<number>`case when at > ${recent} then at else at - at % ${sql.lit(MINUTE)} end`.as("at"),
      sum("requests").as("requests"),
      sum("writes").as("writes"),
      sum("content").as("content"),
      sum("requests", own).as("ownRequests"),
      sum("writes", own).as("ownWrites"),
      sum("content", own).as("ownContent"),
    ])
    .where("installation_id", "=", installation)
    .where((row) => row.between("at", from, to))
    .groupBy(sql`1`)
    .orderBy(sql`1`);
});

/** The last hour, oldest first. What is over a minute old comes by the minute. Rows from a clock that was ahead do not count. */
export async function loadSpending(db: Db, installation: number, account: number, now: number): Promise<Slot[]> {
  return (await select(db, installation, account, now - SPAN, now - MINUTE, now + MINUTE)).rows;
}

export async function pruneSpending(db: Db, now: number): Promise<void> {
  await db
    .deleteFrom("spending")
    .where((row) => row.not(row.between("at", now - SPAN, now + MINUTE)))
    .execute();
}
