import { type RawBuilder, sql } from "kysely";
import type { Digest, Oid } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { PublishedCheck } from "../core/verdict/publishing.ts";
import type { Place } from "../core/verdict/standing.ts";
import { anyQueued, enqueue } from "./queue/queue.ts";
import type { Db } from "./tables.ts";

export async function loadCheck(db: Db, repository: number, place: Place): Promise<PublishedCheck> {
  const row = await db.selectFrom("checks").selectAll().where(at(repository, place)).executeTakeFirst();
  return { fingerprint: row?.fingerprint ?? null, passing: row?.passing === 1, publishedAt: row?.published_at ?? 0 };
}

export async function saveCheck(db: Db, repository: number, place: Place, check: PublishedCheck): Promise<void> {
  const current = { fingerprint: check.fingerprint, passing: Number(check.passing), published_at: check.publishedAt };
  await db
    .insertInto("checks")
    .values({ repository_id: repository, commit_id: place.commit, name: place.name, ...current })
    .onConflict((conflict) => conflict.columns(["repository_id", "commit_id", "name"]).doUpdateSet(current))
    .execute();
}

/** Has the commit's checks posted again even if nothing changed. */
export async function forgetChecks(db: Db, repository: number, commit: Oid): Promise<void> {
  await db
    .updateTable("checks")
    .set({ fingerprint: null })
    .where("repository_id", "=", repository)
    .where("commit_id", "=", commit)
    .execute();
}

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

async function readRuns(db: Db, repository: number, place: Place): Promise<Runs | undefined> {
  const row = await db
    .selectFrom("checks")
    .select(["fingerprint", "run_id", "newest_run_id"])
    .where(at(repository, place))
    .executeTakeFirst();
  return row && { fingerprint: row.fingerprint, run_id: row.run_id ?? 0, newest_run_id: row.newest_run_id ?? 0 };
}

async function update(db: Db, repository: number, place: Place, set: Partial<Runs & { passing: 1 }>): Promise<void> {
  await db.updateTable("checks").set(set).where(at(repository, place)).execute();
}

/** Has the place's `check` job take the arguments of this digest out of the check runs that it posted earlier. */
export async function addOverwrite(
  db: Db,
  repository: number,
  place: Place,
  digest: Digest,
  now: number,
): Promise<void> {
  const { commit, name } = place;
  await db
    .insertInto("overwrites")
    .values({ repository_id: repository, commit_id: commit, name, digest })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
  await enqueue(db, { kind: "check", repository, commit, name }, now);
}

export async function loadOverwrites(db: Db, repository: number, place: Place): Promise<Digest[]> {
  const rows = await db.selectFrom("overwrites").select("digest").where(at(repository, place)).execute();
  return rows.map(({ digest }) => digest as Digest);
}

export async function finishOverwrites(db: Db, repository: number, place: Place, digests: Digest[]): Promise<void> {
  await db.deleteFrom("overwrites").where(at(repository, place)).where("digest", "in", digests).execute();
}

function at(repository: number, { commit, name }: Place): RawBuilder<boolean> {
  return sql`repository_id = ${repository} and commit_id = ${commit} and name = ${name}`;
}
