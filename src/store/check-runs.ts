import type { Job } from "../core/jobs.ts";
import type { Place } from "../core/verdict/standing.ts";
import { anyQueued, enqueue } from "./queue/queue.ts";
import type { Db } from "./tables.ts";

/** Stands for a run that may have been posted at any time up to now. */
export const UNKNOWN_RUN = Number.MAX_SAFE_INTEGER;

/**
 * Takes note of one of the App's check runs. One that is newer than the last that was recorded came from a worker that
 * stalled or a request that timed out, and may cover the right verdict, which is then published again.
 */
export async function noteCheckRun(db: Db, repository: number, place: Place, run: number, now: number): Promise<void> {
  const check = await readRuns(db, repository, place);
  if (!check || run <= check.run_id) return;
  const job: Job = { kind: "check", repository, commit: place.commit, name: place.name };
  const publishing = check.fingerprint === null && (await anyQueued(db, [job, { kind: "timer", repository, job }]));
  if (publishing) await update(db, repository, place, { newest_run_id: Math.max(run, check.newest_run_id) });
  else await publishAgain(db, repository, place, now);
}

/** Records the run that a publish created, in the transaction that saves its check. */
export async function saveCheckRun(db: Db, repository: number, place: Place, run: number, now: number): Promise<void> {
  const newest = (await readRuns(db, repository, place))?.newest_run_id ?? 0;
  await update(db, repository, place, { run_id: run, newest_run_id: 0 });
  if (newest > run) await publishAgain(db, repository, place, now);
}

/** Whether this run, or a later one at its place, is on record. */
export async function knowsCheckRun(db: Db, repository: number, place: Place, run: number): Promise<boolean> {
  return run <= ((await readRuns(db, repository, place))?.run_id ?? 0);
}

async function publishAgain(db: Db, repository: number, { commit, name }: Place, now: number): Promise<void> {
  await update(db, repository, { commit, name }, { fingerprint: null, passing: 1 });
  await enqueue(db, { kind: "check", repository, commit, name }, now, { urgent: true });
}

type Runs = { fingerprint: string | null; run_id: number; newest_run_id: number };

async function readRuns(db: Db, repository: number, { commit, name }: Place): Promise<Runs | undefined> {
  const row = await db
    .selectFrom("checks")
    .select(["fingerprint", "run_id", "newest_run_id"])
    .where("repository_id", "=", repository)
    .where("commit_id", "=", commit)
    .where("name", "=", name)
    .executeTakeFirst();
  return row && { fingerprint: row.fingerprint, run_id: row.run_id ?? 0, newest_run_id: row.newest_run_id ?? 0 };
}

async function update(db: Db, repository: number, place: Place, set: Partial<Runs & { passing: 1 }>): Promise<void> {
  await db
    .updateTable("checks")
    .set(set)
    .where("repository_id", "=", repository)
    .where("commit_id", "=", place.commit)
    .where("name", "=", place.name)
    .execute();
}
