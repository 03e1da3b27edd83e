import { type RawBuilder, sql } from "kysely";
import { dueJobs, selectLeases } from "../leases.ts";
import type { Lease } from "../queue.ts";
import type { Db } from "../tables.ts";

export interface Hold {
  key: string;
  /** `<graphile-worker pool>/<offer>`, which no other run of any job has. */
  holder: string;
}

/** Leases go by the database's clock, the only one that all replicas share. */
const after = (milliseconds: number): RawBuilder<number> =>
  sql`(extract(epoch from clock_timestamp()) * 1000)::bigint + ${milliseconds}`;

/** Null if the job is done, not due, paused or held. */
export async function takeLease(db: Db, { key, holder }: Hold, now: number, length: number): Promise<Lease | null> {
  const due = dueJobs(db, now).select("jobs.key").where("jobs.key", "=", key);
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ holder, held_until: after(length) })
    .where("key", "in", due)
    .where("holder", "is", null)
    .executeTakeFirst();
  if (numUpdatedRows === 0n) return null;
  const held = db
    .selectFrom("jobs")
    .leftJoin("repositories", "repositories.id", "jobs.repository_id")
    .where("key", "=", key)
    .where("holder", "=", holder);
  return (await selectLeases(held, now))[0] ?? null;
}

export async function renewLease(db: Db, { key, holder }: Hold, length: number): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ held_until: after(length) })
    .where("key", "=", key)
    .where("holder", "=", holder)
    .execute();
}

/** Frees the jobs of replicas that fell silent, which graphile-worker alone would do after four hours. */
export async function endExpiredLeases(db: Db): Promise<string[]> {
  const { rows } = await sql<Hold>`
    with expired as (
      select key, holder from jobs where holder is not null and held_until < ${after(0)} for update skip locked
    )
    update jobs set holder = null from expired where jobs.key = expired.key
    returning jobs.key, expired.holder`.execute(db);
  if (rows.length > 0) {
    const pools = rows.map(({ holder }) => holder.split("/")[0]);
    await sql`select graphile_worker.force_unlock_workers(${pools}::text[])`.execute(db);
    // An offer that was replaced while it was locked is never run or removed.
    await sql`
      select graphile_worker.complete_jobs(array(select id from graphile_worker.jobs where key is null))`.execute(db);
  }
  return rows.map(({ key }) => key);
}
