/**
 * The table `jobs` is the queue, on both databases. A job is added in the transaction of the writes that call for it,
 * and taken off in the transaction of its own writes. A worker holds it meanwhile by a lease (`leases.ts`). After each
 * delivery and each job, and on a timer, a dispatcher looks for what is due. On SQLite it runs those jobs itself, and
 * on PostgreSQL it offers them to graphile-worker, which shares them out among the replicas (`offers.ts`).
 */

import { type Insertable, type RawBuilder, sql } from "kysely";
import { Job, jobKey, type Work } from "../../core/jobs.ts";
import { inBatches } from "../../core/lists.ts";
import { BULK, NO_ACCOUNT } from "../../core/pacing.ts";
import { prepared } from "../prepared.ts";
import { findRows, parseOrNull } from "../rows.ts";
import type { Db, Tables } from "../tables.ts";
import { CAUSE_ADDED, type Cause, causeColumns } from "./causes.ts";
import { laneOf, ownLane } from "./shares.ts";

/** Takes a green away. */
export const URGENT = 0;
/** Finds out whether a green must go. */
export const GREEN_PASS = 1;
export const BACKGROUND = 9;
export const LAST = 10;

export const PRIORITIES: Record<Work["kind"], number> = {
  recover: 2,
  restored: 2,
  refusals: 1,
  survey: 8,
  feed: 8,
  prune: 8,
  installation: BACKGROUND,
  sweep: BACKGROUND,
  timer: 1,
  repository: 1,
  check: 2,
  "pull-request": 3,
  issue: 3,
  run: 1,
  group: 2,
  workflow: 2,
  thread: 4,
  labels: 5,
  pushes: 4,
};

const ROWS = 50;
const causes = new WeakMap<Db, { since?: number; account: number }>();

/** Has the jobs that a transaction queues go on an account, and count their wait from the event behind the job that it finishes. */
export function inheritCause(transaction: Db, cause: { since?: number; account: number }): void {
  causes.set(transaction, cause);
}

export function least(column: string, value: unknown): RawBuilder<number> {
  return sql`case when ${sql.ref(column)} < ${value} then ${sql.ref(column)} else ${value} end`;
}

/** A job is in the queue at most once. Adding it again while it runs makes it run once more. */
export function enqueue(db: Db, job: Work, dueAt: number, options?: { urgent?: boolean }): Promise<void> {
  return enqueueAll(db, [job], dueAt, options);
}

export async function enqueueAll(
  db: Db,
  jobs: Work[],
  dueAt: number,
  options: Partial<Cause> & { urgent?: boolean } = {},
): Promise<void> {
  const distinct = [...new Map(jobs.map((job) => [jobKey(job), job])).values()];
  const inherited = distinct.length > BULK ? undefined : causes.get(db)?.account;
  const { urgent, account = inherited ?? NO_ACCOUNT, doubt = "firm" } = options;
  for (const batch of inBatches(distinct, ROWS)) {
    const greens = await greensAmong(db, doubt === "none" ? [] : batch);
    const rows = batch.map((job) => ({
      ...newRow(job, dueAt, { account, doubt }),
      since: job.kind === "timer" ? dueAt : (causes.get(db)?.since ?? dueAt),
      priority: urgent ? URGENT : greens.has(jobKey(job)) ? GREEN_PASS : PRIORITIES[job.kind],
    }));
    await insertJobs(db, rows, true);
  }
}

const AGAIN = {
  ...CAUSE_ADDED,
  // This mends a row that was damaged.
  job: sql<string>`excluded.job`,
  lane: sql<number>`excluded.lane`,
  version: sql<number>`jobs.version + 1`,
  due_at: least("jobs.due_at", sql`excluded.due_at`),
  since: least("jobs.since", sql`excluded.since`),
  priority: least("jobs.priority", sql`excluded.priority`),
};

const insertJobs = prepared((db, rows: Insertable<Tables["jobs"]>[], again: boolean) =>
  db
    .insertInto("jobs")
    .values(rows.map((row) => ({ ...row, lane: laneOf(row.repository_id, row.lane) })))
    .onConflict((conflict) => (again ? conflict.column("key").doUpdateSet(AGAIN) : conflict.doNothing())),
);

/** Leaves a job that is in the queue as it is, and then gives false. */
export async function enqueueInBackground(db: Db, job: Work, now: number): Promise<boolean> {
  const row = { ...newRow(job, now, { account: NO_ACCOUNT, doubt: "none" }), priority: BACKGROUND };
  return (await insertJobs(db, [row], false)).numAffectedRows === 1n;
}

function newRow(job: Work, dueAt: number, cause: Cause): Omit<Insertable<Tables["jobs"]>, "priority"> {
  const untried = { attempts: 0, crashes: 0, tried_at: 0, outage: 0, ...causeColumns(cause) };
  return {
    ...jobColumns(job),
    kind: job.kind,
    lane: ownLane(job),
    due_at: dueAt,
    since: dueAt,
    version: 1,
    ...untried,
  };
}

/** What the queue and the backlog both store of a job. */
export function jobColumns(job: Work): Pick<Tables["jobs"], "key" | "job" | "repository_id"> {
  return { key: jobKey(job), job: JSON.stringify(job), repository_id: job.repository };
}

const selectGreens = prepared((db, repositories: number[], numbers: number[]) =>
  db
    .selectFrom("standings")
    .select(["repository_id as repository", "number"])
    .where("repository_id", "in", repositories)
    .where("number", "in", numbers)
    .where("live", "=", 1)
    .where(
      sql<boolean>`exists (select 1 from checks where checks.repository_id = standings.repository_id
        and checks.commit_id = standings.commit_id and checks.name = standings.name and checks.passing = 1)`,
    ),
);

/** The keys of those pull requests among `jobs` whose check passes on GitHub, or might. */
async function greensAmong(db: Db, jobs: Work[]): Promise<Set<string>> {
  const pulls = jobs.flatMap((job) => (job.kind === "pull-request" ? [job] : []));
  if (pulls.length === 0) return new Set();
  const repositories = [...new Set(pulls.map(({ repository }) => repository))];
  const { rows } = await selectGreens(
    db,
    repositories,
    pulls.map(({ number }) => number),
  );
  return new Set(rows.map((row) => jobKey({ kind: "pull-request", ...row })));
}

export async function enqueueLater(db: Db, job: Job, dueAt: number): Promise<void> {
  await enqueue(db, { kind: "timer", repository: job.repository, job }, dueAt);
}

export async function anyQueued(db: Db, jobs: Work[]): Promise<boolean> {
  const queued = db.selectFrom("jobs").select("key").where("key", "in", jobs.map(jobKey));
  return (await queued.executeTakeFirst()) !== undefined;
}

export async function queuedJobs(db: Db, repository: number, kind: Job["kind"]): Promise<Job[]> {
  const rows = await findRows(db, "jobs", { repository_id: repository, kind });
  return rows.flatMap((row) => parseOrNull(Job, row.job) ?? []);
}
