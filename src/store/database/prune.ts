import { setImmediate } from "node:timers/promises";
import { sql } from "kysely";
import { advanceMark, loadMark } from "../marks.ts";
import { pruneOffers } from "../objectives.ts";
import { PARKED } from "../queue/backlog.ts";
import { pruneHints } from "../runs.ts";
import { pruneSpending } from "../spending.ts";
import { SAME_PLACE } from "../standings.ts";
import type { Db } from "../tables.ts";

const DAY = 86_400_000;
const KEEP_PLACES = 30 * DAY;
const KEEP_OFFERS = 90 * DAY;
const ROWS = 2000;
const PUBLISHERS = ["check", "thread"];

/** Deletes what no verdict needs any more. The ledger, and the documents that it names, are never touched. */
export async function prune(db: Db, now: number): Promise<void> {
  const weekAgo = now - 7 * DAY;
  await pruneDeliveries(db, weekAgo);
  await db.deleteFrom("recoveries").where("recovered_at", "<", weekAgo).execute();
  await db.deleteFrom("spans").where("saved_at", "<", weekAgo).execute();
  await db.deleteFrom("pauses").where("resume_at", "<", now).execute();
  await db.deleteFrom("budgets").where("renews_at", "<", now).execute();
  await db
    .deleteFrom("marks")
    .where("name", "like", "bystander/%")
    .where("at", "<", now - DAY)
    .execute();
  await pruneHints(db, now);
  await pruneSpending(db, now);
  await pruneOffers(db, now - KEEP_OFFERS);
  await prunePlaces(db, now - KEEP_PLACES);
}

/** Prunes as of at most a day after the last time, so that a clock which is briefly ahead deletes nothing recent. */
export async function pruneWarily(db: Db, now: number): Promise<void> {
  const last = await loadMark(db, "pruned");
  const asOf = last > 0 ? Math.min(now, last + DAY) : now;
  await advanceMark(db, "pruned", asOf);
  await prune(db, asOf);
}

async function pruneDeliveries(db: Db, before: number): Promise<void> {
  const old = db.selectFrom("deliveries").select("id").where("done", "=", 1).where("received_at", "<", before);
  while (await old.limit(1).executeTakeFirst()) {
    await advanceMark(db, "deliveries-pruned", before);
    await db.deleteFrom("deliveries").where("id", "in", old.limit(ROWS)).execute();
    // SQLite answers at once, so without this no webhook would be read until the end.
    await setImmediate();
  }
}

/** A standing that was left is kept until its withdrawal has been published, and a green's record for good. */
async function prunePlaces(db: Db, before: number): Promise<void> {
  const withdrawn = sql<boolean>`exists (select 1 from checks
    where ${SAME_PLACE} and checks.fingerprint is not null and checks.published_at < ${before})`;
  const publishing = db.selectFrom("jobs").select("repository_id").where("kind", "in", PUBLISHERS);
  const parked = db.selectFrom("backlog").select("repository_id").where("installation_id", "=", PARKED);
  await db
    .deleteFrom("standings")
    .where("live", "=", 0)
    .where(withdrawn)
    .where("repository_id", "not in", publishing)
    .where("repository_id", "not in", parked)
    .execute();
  await db
    .deleteFrom("checks")
    .where("passing", "=", 0)
    .where("fingerprint", "is not", null)
    .where("published_at", "<", before)
    .where(sql<boolean>`not exists (select 1 from standings where ${SAME_PLACE})`)
    .execute();
}
