import { type Nullable, type SelectQueryBuilder, sql } from "kysely";
import { Crashed, type Crashes } from "../../core/crashes.ts";
import { GitHubError } from "../../core/errors.ts";
import { Work } from "../../core/jobs.ts";
import { prepared } from "../prepared.ts";
import { parseColumn } from "../rows.ts";
import type { Db, Tables } from "../tables.ts";
import { CAUSE_COLUMNS, type Causes, causesIn, causesSettled } from "./causes.ts";
import { GREEN_PASS, LAST, least, PRIORITIES, URGENT } from "./queue.ts";
import { LANES, SLOTS } from "./shares.ts";

/** Jobs up to this priority may take a green away, and have workers of their own. */
export const PRESSING = GREEN_PASS;

/** A job that has failed this often in a row is set aside. */
export const MAX_ATTEMPTS = 12;

const MINUTE = 60_000;
const SET_ASIDE = 60 * MINUTE;

/** A job as the worker that holds it was given it. */
export interface Lease extends Crashes {
  key: string;
  job: Work;
  installation: number | null;
  lane: number;
  version: number;
  attempts: number;
  /** Its last run failed as if GitHub were down. */
  outage: boolean;
  priority: number;
  /** When the event came that led to this job. */
  since: number;
  causes: Causes;
  startedAt: number;
}

type Joined = Omit<Tables, "repositories"> & { repositories: Nullable<Tables["repositories"]> };
type JobQuery = SelectQueryBuilder<Joined, "jobs" | "repositories", object>;

const EVERY_PRIORITY = Array.from({ length: LAST + 1 }, (_, priority) => priority);

/** The jobs that are due and not held, apart from those of a rate-limited installation, most urgent first. */
export function dueJobs(db: Db, now: number): JobQuery {
  const paused = db.selectFrom("pauses").select("installation_id").where("resume_at", ">", now);
  return (
    db
      .selectFrom("jobs")
      .leftJoin("repositories", "repositories.id", "jobs.repository_id")
      // Naming each priority lets the index skip the jobs that are not due yet.
      .where("priority", "in", EVERY_PRIORITY)
      .where("due_at", "<=", now)
      .where("holder", "is", null)
      .where(sql`coalesce(repositories.installation_id, -1)`, "not in", paused)
      .orderBy("priority")
      .orderBy("due_at")
  );
}

const LEASED = [
  "key",
  "job",
  "version",
  "attempts",
  "priority",
  "since",
  "lane",
  "installation_id",
  "crashes",
  "tried_at",
  "outage",
  ...CAUSE_COLUMNS,
] as const;
type LeasedRow = Pick<Joined["jobs"] & Joined["repositories"], (typeof LEASED)[number]>;

export async function selectLeases(db: Db, jobs: JobQuery, now: number): Promise<Lease[]> {
  return toLeases(db, await jobs.select(LEASED).execute(), now);
}

/** A job whose row is damaged is set aside, so that it holds up no other. */
async function toLeases(db: Db, rows: LeasedRow[], now: number): Promise<Lease[]> {
  const leases: Lease[] = [];
  for (const { installation_id, tried_at: triedAt, outage, ...row } of rows) {
    try {
      const job = parseColumn(Work, row.job, "jobs", row.key);
      const installation = job.kind === "installation" ? job.number : installation_id;
      leases.push({ ...row, job, installation, triedAt, outage: outage === 1, causes: causesIn(row), startedAt: now });
    } catch (error) {
      const aside = { error: String(error), attempts: MAX_ATTEMPTS, dueAt: now + SET_ASIDE, priority: LAST };
      await postpone(db, row, aside);
    }
  }
  return leases;
}

/** The first due jobs of the lane `lanes.id`, for a query that joins `LANES`. */
export function headOfLane(db: Db, now: number, length: number): JobQuery {
  return dueJobs(db, now).where("lane", "=", sql.ref<number>("lanes.id")).limit(sql.lit(length));
}

const selectHeads = prepared((db, now: number) => {
  const head = headOfLane(db, now, SLOTS.ordinary + SLOTS.urgent).select("key");
  const keys = sql<string>`(select first.key from ${LANES} lanes cross join jobs first where first.key in ${head})`;
  return db
    .selectFrom("jobs")
    .leftJoin("repositories", "repositories.id", "jobs.repository_id")
    .select(LEASED)
    .where("key", "in", keys)
    .orderBy("priority")
    .orderBy("due_at")
    .limit(sql.lit(SLOTS.all * (SLOTS.ordinary + SLOTS.urgent)));
});

const GLANCE = 50;

const glance = prepared((db, now: number) =>
  db
    .selectFrom(db.selectFrom("jobs").select(["due_at", "holder"]).limit(sql.lit(GLANCE)).as("some_jobs"))
    .select([
      sql<number>`count(*)`.as("seen"),
      sql<number>`count(case when holder is null and due_at <= ${now} then 1 end)`.as("due"),
    ]),
);

/** The due jobs that could start, whichever lanes have room. Most urgent first. */
export async function dueLeases(db: Db, now: number): Promise<Lease[]> {
  // This is asked after every delivery and job. Mostly the queue is short with nothing due, which is far cheaper to see.
  const [first] = (await glance(db, now)).rows;
  if (first && first.seen < GLANCE && first.due === 0) return [];
  return toLeases(db, (await selectHeads(db, now)).rows, now);
}

const deleteDone = prepared((db, key: string, version: number) =>
  db.deleteFrom("jobs").where("key", "=", key).where("version", "=", version),
);

/** Takes a job that succeeded off the queue, unless it was added again meanwhile or recurs at `nextAt`. */
export async function complete(db: Db, { key, version, startedAt }: Lease, nextAt?: number): Promise<void> {
  if (nextAt === undefined && (await deleteDone(db, key, version)).numAffectedRows) return;
  await db
    .updateTable("jobs")
    .set({
      holder: null,
      attempts: 0,
      crashes: 0,
      outage: 0,
      last_error: null,
      since: startedAt,
      ...causesSettled(version),
      due_at: sql`case when version = ${version} then cast(${nextAt ?? startedAt} as bigint) else ${startedAt} end`,
    })
    .where("key", "=", key)
    .execute();
}

export interface Retry {
  error: string;
  attempts: number;
  dueAt: number;
  /** `LAST` puts it behind all other work. Any other is the least that it gets. */
  priority: number;
  /** For a job that was not run, and so keeps its count. */
  crashes?: number;
  /** When it failed as if GitHub were down, if it did. */
  outageAt?: number;
}

/** A job that was added again while it ran stays due. */
export async function postpone(db: Db, { key, version }: Pick<Lease, "key" | "version">, retry: Retry): Promise<void> {
  const { error, attempts, dueAt, priority, crashes = 0, outageAt } = retry;
  const last = sql<number>`case when version = ${version} then ${LAST} else priority end`;
  await db
    .updateTable("jobs")
    .set({
      holder: null,
      attempts,
      crashes,
      outage: Number(outageAt !== undefined),
      tried_at: outageAt,
      last_error: error.replaceAll("\0", ""),
      due_at: sql`case when version = ${version} then ${dueAt} else due_at end`,
      priority: priority === LAST ? last : least("priority", priority),
    })
    .where("key", "=", key)
    .execute();
}

export async function pauseInstallation(db: Db, installation: number, until: number): Promise<void> {
  await db
    .insertInto("pauses")
    .values({ installation_id: installation, resume_at: until })
    .onConflict((conflict) =>
      conflict.column("installation_id").doUpdateSet({ resume_at: until }).where("pauses.resume_at", "<", until),
    )
    .execute();
}

/** When a job that failed is tried next. A rate limit is no fault of the job's, and is not counted against it. */
export function nextTry(lease: Lease, cause: unknown, now: number, outage = false): Retry {
  const error = String(cause);
  // A sweep that failed may have shut a check, so it is tried again as ordinary work.
  const priority = PRIORITIES[lease.job.kind];
  const pause = cause instanceof GitHubError ? cause.pause : null;
  const kept = { error, attempts: lease.attempts, priority };
  if (pause !== null) return { ...kept, dueAt: now + pause, outageAt: lease.outage ? now : undefined };
  if (cause instanceof Crashed) return { ...kept, dueAt: cause.nextTrial, crashes: lease.crashes };
  // In an outage a job may be tried more often than its turn, which must not set it aside any sooner.
  const attempts = Math.min(
    lease.attempts + 1,
    outage && now < lease.since + 30 * MINUTE ? MAX_ATTEMPTS - 1 : Infinity,
  );
  const failed = { error, attempts, priority, outageAt: outage ? now : undefined };
  const backoff = 1000 * 2 ** lease.attempts;
  // Giving up on these would leave a green standing, or end recovery.
  if (lease.priority === URGENT || lease.job.repository === 0) {
    return { ...failed, dueAt: now + Math.min(backoff, MINUTE) };
  }
  if (attempts >= MAX_ATTEMPTS) return { ...failed, dueAt: now + SET_ASIDE, priority: outage ? priority : LAST };
  return { ...failed, dueAt: now + Math.min(backoff, 15 * MINUTE) };
}

/** The job was given to another worker while this one was silent. */
export class LeaseLost extends Error {
  constructor(key: string) {
    super(`This worker no longer holds the job ${key}`);
  }
}
