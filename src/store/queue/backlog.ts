import { sql } from "kysely";
import { Work } from "../../core/jobs.ts";
import { inBatches } from "../../core/lists.ts";
import { parseOrNull } from "../rows.ts";
import { SAME_PLACE } from "../standings.ts";
import type { Db } from "../tables.ts";
import { BACKGROUND, enqueueInBackground, jobColumns, least } from "./queue.ts";

/** The part of an installation's hourly rate limit that sweeps may spend. Greens alone may then spend as much again. */
const SHARE = 0.1;
/** Sweeps stop for the hour once less than this part of the limit is left. */
const RESERVE = 0.2;
const LEAST_LIMIT = 5000;
const HOUR = 3_600_000;
const AT_ONCE = 2;
const ROWS = 200;
/** In place of the installation, for jobs of a repository that the App cannot reach. */
export const PARKED = 0;

/** What a sweep has yet to look at. An installation's lowest `turn` goes first. A `green` one may end a green. */
type Waiting = { job: Work; turn: number; green?: boolean };

export async function addToBacklog(db: Db, installation: number, entries: Waiting[]): Promise<void> {
  const rows = entries.map(({ job, turn, green }) => ({
    ...jobColumns(job),
    installation_id: installation,
    turn,
    green: green ? 1 : 0,
  }));
  for (const batch of inBatches(rows, ROWS)) {
    await db
      .insertInto("backlog")
      .values(batch)
      .onConflict((conflict) =>
        conflict.column("key").doUpdateSet({
          installation_id: installation,
          turn: least("backlog.turn", sql.ref("excluded.turn")),
          green: sql`case when excluded.green = 1 then 1 else backlog.green end`,
        }),
      )
      .execute();
  }
}

/** Queues the next few of each installation that has some of its share left. */
export async function feedFromBacklog(db: Db, now: number): Promise<void> {
  const budgets = db.selectFrom("budgets").select(["installation_id as id", "spent", "allowance"]);
  const used = await budgets.where("renews_at", ">", now).whereRef("spent", ">=", "allowance").execute();
  const shares = new Map(used.map(({ id, spent, allowance }) => [id, spent / allowance]));
  const paused = db.selectFrom("pauses").select("installation_id").where("resume_at", ">", now);
  const installations = await db
    .selectFrom("backlog")
    .select("installation_id as id")
    .distinct()
    .where("installation_id", "!=", PARKED)
    .where("installation_id", "not in", paused)
    .execute();
  const queued = await db.selectFrom("jobs").select("lane as id").where("priority", "=", BACKGROUND).execute();
  for (const { id } of installations) {
    const spent = shares.get(id) ?? 0;
    if (spent >= 2) continue;
    for (let room = AT_ONCE - queued.filter((job) => job.id === id).length; room > 0; ) {
      const fed = await db.transaction().execute((transaction) => feedOne(transaction, id, spent >= 1, now));
      if (fed === null) break;
      if (fed) room -= 1;
    }
  }
}

/** False if the next job was in the queue already, and null if there is none. */
async function feedOne(db: Db, installation: number, greensOnly: boolean, now: number): Promise<boolean | null> {
  const next = await db
    .selectFrom("backlog")
    .select(["key", "job"])
    .where("installation_id", "=", installation)
    .where("green", ">=", Number(greensOnly))
    .orderBy("turn")
    .limit(1)
    .executeTakeFirst();
  if (!next) return null;
  // A damaged entry is dropped, and the next sweep adds it again.
  const job = parseOrNull(Work, next.job);
  const fed = job !== null && (await enqueueInBackground(db, job, now));
  await db.deleteFrom("backlog").where("key", "=", next.key).execute();
  return fed;
}

export interface RateLimit {
  limit: number;
  remaining: number;
}

/** Counts a sweep's requests against the installation's share. `rate` is what GitHub last said, if it has a limit. */
export async function chargeSweep(
  db: Db,
  installation: number,
  { requests, rate }: { requests: number; rate: RateLimit | null },
  now: number,
): Promise<void> {
  const allowance = Math.ceil((rate?.limit ?? LEAST_LIMIT) * SHARE);
  const cost = rate && rate.remaining < rate.limit * RESERVE ? 2 * allowance : requests;
  const renewed = sql`budgets.renews_at <= ${now}`;
  await db
    .insertInto("budgets")
    .values({ installation_id: installation, allowance, spent: cost, renews_at: now + HOUR })
    .onConflict((conflict) =>
      conflict.column("installation_id").doUpdateSet({
        allowance: rate ? allowance : undefined,
        spent: sql`case when ${renewed} then excluded.spent else budgets.spent + excluded.spent end`,
        renews_at: sql`case when ${renewed} then excluded.renews_at else budgets.renews_at end`,
      }),
    )
    .execute();
}

/** The repositories in which an open proposal's check passes, apart from those that are parked. */
export function greenRepositories(db: Db): Promise<{ id: number; installation: number }[]> {
  const parked = db.selectFrom("backlog").select("repository_id").where("installation_id", "=", PARKED);
  const green = db
    .selectFrom("proposals")
    .innerJoin("standings", "standings.proposal_id", "proposals.id")
    .innerJoin("checks", (join) => join.on(SAME_PLACE))
    .select("proposals.id")
    .whereRef("proposals.repository_id", "=", sql.ref("repositories.id"))
    .where("open", "=", 1)
    .where("live", "=", 1)
    .where("passing", "=", 1);
  return db
    .selectFrom("repositories")
    .select(["id", "installation_id as installation"])
    .where(({ exists }) => exists(green))
    .where("id", "not in", parked)
    .execute();
}

/** The repositories that have a job that failed, or that wait in the backlog. */
export function repositoriesInArrears(db: Db): Promise<{ id: number; installation: number }[]> {
  const failing = db.selectFrom("jobs").select("repository_id").where("last_error", "is not", null);
  const waiting = db.selectFrom("backlog").select("repository_id").where("installation_id", "!=", PARKED);
  return db
    .selectFrom("repositories")
    .select(["id", "installation_id as installation"])
    .where((where) => where.or([where("id", "in", failing), where("id", "in", waiting)]))
    .execute();
}

/**
 * Takes an unreachable repository's failing jobs off the queue, and keeps them in case it comes back. A job that has
 * not failed stays, since the repository may have been added after the listing was read.
 */
export async function parkRepository(db: Db, repository: number, now: number): Promise<number> {
  const failing = await db
    .deleteFrom("jobs")
    .where("repository_id", "=", repository)
    .where("last_error", "is not", null)
    .where("holder", "is", null)
    .returning("job")
    .execute();
  await db.updateTable("backlog").set({ installation_id: PARKED }).where("repository_id", "=", repository).execute();
  const kept = failing.flatMap(({ job }) => parseOrNull(Work, job) ?? []).map((job) => ({ job, turn: now }));
  await addToBacklog(db, PARKED, kept);
  return failing.length;
}

export async function unparkRepository(db: Db, repository: number, installation: number): Promise<void> {
  await db
    .updateTable("backlog")
    .set({ installation_id: installation })
    .where("repository_id", "=", repository)
    .where("installation_id", "!=", installation)
    .execute();
}
