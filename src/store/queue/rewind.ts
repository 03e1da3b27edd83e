import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { least } from "./queue.ts";

const HOUR = 3_600_000;

/**
 * Ends every wait that was measured before the clock went back. Any may end early: a job that finds its time has not come
 * asks for another, and GitHub repeats a rate limit. What a verdict rests on is left alone, since this clock may be the
 * wrong one.
 */
export async function rewind(db: Db, now: number): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ due_at: least("due_at", now), since: least("since", now), tried_at: least("tried_at", now) })
    .where(sql<boolean>`(due_at > ${now} or tried_at > ${now})`)
    .execute();
  await db.deleteFrom("pauses").execute();
  await db
    .updateTable("budgets")
    .set({ renews_at: least("renews_at", now + HOUR) })
    .execute();
  await db
    .updateTable("backlog")
    .set({ turn: now })
    .where("turn", ">", now + HOUR)
    .execute();
  await db.updateTable("repositories").set({ policy_read_at: now }).where("policy_read_at", ">", now).execute();
}
