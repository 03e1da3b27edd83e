import { type RawBuilder, sql } from "kysely";
import { SET_ASIDE, SUSPECT } from "../../core/crashes.ts";
import { updateRows } from "../rows.ts";
import type { Db } from "../tables.ts";
import type { Lease } from "./leases.ts";
import { least } from "./queue.ts";

/** The count of a job whose holder has died. A suspect's is left alone: it may only have been waiting for its trial. */
export const AFTER_DEATH: RawBuilder<number> = sql`case when crashes < ${sql.lit(SUSPECT)} then crashes + 1 else crashes end`;

/** Counts a trial as a crash beforehand. The end of the run takes that back. */
export async function beginTrial(db: Db, { key, crashes }: Lease, now: number): Promise<void> {
  await updateRows(db, "jobs", { key }, { crashes: crashes + 1, tried_at: now });
}

/** Makes every job that has failed due, with one more trial for those that are set aside. Gives how many there are. */
export async function retryFailed(db: Db, now: number): Promise<number> {
  const { numUpdatedRows } = await db
    .updateTable("jobs")
    .set({ due_at: least("due_at", now), crashes: least("crashes", SET_ASIDE - 1) })
    .where("last_error", "is not", null)
    .where("holder", "is", null)
    .executeTakeFirst();
  return Number(numUpdatedRows);
}
