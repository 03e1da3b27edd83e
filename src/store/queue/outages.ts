/**
 * Jobs that fail wait ever longer, so that GitHub is left in peace while it is down. Meanwhile one of each lane's at a
 * time is sent ahead to see whether it is back, and the first that gets through brings the others.
 */

import { GitHubError } from "../../core/errors.ts";
import type { Db } from "../tables.ts";
import { least } from "./queue.ts";

/** With a request's timeout, this is less than a minute. */
const INTERVAL = 25_000;
/** A run that made more requests got answers, and would spend the rate limit if it were repeated so often. */
const FEW = 4;

export function looksLikeOutage(error: unknown, requests: number): boolean {
  const unanswered =
    error instanceof GitHubError && error.pause === null && (error.status === 0 || error.status >= 500);
  return unanswered && requests <= FEW;
}

/** The jobs take turns, so that one which fails for a reason of its own keeps no other waiting. */
export async function scheduleScout(db: Db, lane: number, now: number): Promise<void> {
  const waiting = db.selectFrom("jobs").select("key").where("lane", "=", lane).where("outage", "=", 1);
  if (
    await waiting
      .where("due_at", "<=", now + INTERVAL)
      .limit(1)
      .executeTakeFirst()
  )
    return;
  await db
    .updateTable("jobs")
    .set({ due_at: now + INTERVAL })
    .where("key", "in", waiting.orderBy("tried_at").limit(1))
    .execute();
}

export async function endOutage(db: Db, lane: number, now: number): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ due_at: least("due_at", now), outage: 0 })
    .where("lane", "=", lane)
    .where("outage", "=", 1)
    .where("holder", "is", null)
    .execute();
}
