import type { Digest, Oid } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import type { Publication, TimedPublication } from "../core/thread/input.ts";
import type { PublishedCheck } from "../core/verdict/publishing.ts";
import type { Place } from "../core/verdict/standing.ts";
import { anyQueued, enqueue } from "./queue/queue.ts";
import { addRows, deleteRows, findRow, findRows, saveRow, updateRows } from "./rows.ts";
import type { Db, InTransaction, Tables } from "./tables.ts";

type CheckKey = Pick<Tables["checks"], "repository_id" | "commit_id" | "name">;
type CheckJob = Extract<Job, { kind: "check" }>;

export async function loadCheck(db: Db, repository: number, place: Place): Promise<PublishedCheck> {
  const row = await findRow(db, "checks", at(repository, place));
  return { fingerprint: row?.fingerprint ?? null, passing: row?.passing === 1, publishedAt: row?.published_at ?? 0 };
}

export async function saveCheck(db: Db, repository: number, place: Place, check: PublishedCheck): Promise<void> {
  const current = { fingerprint: check.fingerprint, passing: Number(check.passing), published_at: check.publishedAt };
  await saveRow(db, "checks", at(repository, place), current);
}

/** Has the commit's checks posted again even if nothing changed. */
export async function forgetChecks(db: Db, repository: number, commit: Oid): Promise<void> {
  await updateRows(db, "checks", { repository_id: repository, commit_id: commit }, { fingerprint: null });
}

/** Stands for a run that may have been posted at any time up to now. */
export const UNKNOWN_RUN = Number.MAX_SAFE_INTEGER;

/**
 * Takes note of one of the App's check runs. One that is newer than the last that was recorded came from a worker that
 * stalled or a request that timed out, and may cover the right verdict, which is then published again.
 * This assumes that GitHub's ids rise with time.
 */
export async function noteCheckRun(db: Db, repository: number, place: Place, run: number, now: number): Promise<void> {
  const check = await findRow(db, "checks", at(repository, place));
  if (!check || run <= (check.run_id ?? 0)) return;
  const job: Job = { kind: "check", repository, commit: place.commit, name: place.name };
  const publishing = check.fingerprint === null && (await anyQueued(db, [job, { kind: "timer", repository, job }]));
  if (publishing)
    await updateRows(db, "checks", at(repository, place), { newest_run_id: Math.max(run, check.newest_run_id ?? 0) });
  else await publishAgain(db, repository, place, now);
}

/** Records the run that a publish created, in the transaction that saves its check. */
export async function saveCheckRun({ db, repository, now }: InTransaction, place: Place, run: number): Promise<void> {
  const newest = (await findRow(db, "checks", at(repository, place)))?.newest_run_id ?? 0;
  await updateRows(db, "checks", at(repository, place), { run_id: run, newest_run_id: 0 });
  if (newest > run) await publishAgain(db, repository, place, now);
}

/** Whether this run, or a later one at its place, is on record. */
export async function knowsCheckRun(db: Db, repository: number, place: Place, run: number): Promise<boolean> {
  return run <= ((await findRow(db, "checks", at(repository, place)))?.run_id ?? 0);
}

async function publishAgain(db: Db, repository: number, { commit, name }: Place, now: number): Promise<void> {
  await updateRows(db, "checks", at(repository, { commit, name }), { fingerprint: null, passing: 1 });
  await enqueue(db, { kind: "check", repository, commit, name }, now, { urgent: true });
}

/** Has the job take the arguments of this digest out of the check runs that it posted earlier. */
export async function addOverwrite(db: Db, job: CheckJob, digest: Digest, now: number): Promise<void> {
  await addRows(db, "overwrites", [{ ...at(job.repository, job), digest }]);
  await enqueue(db, job, now);
}

export async function loadOverwrites(db: Db, repository: number, place: Place): Promise<Digest[]> {
  const rows = await findRows(db, "overwrites", at(repository, place));
  return rows.map(({ digest }) => digest as Digest);
}

export async function finishOverwrites(db: Db, repository: number, place: Place, digests: Digest[]): Promise<void> {
  for (const digest of digests) await deleteRows(db, "overwrites", { ...at(repository, place), digest });
}

function at(repository: number, { commit, name }: Place): CheckKey {
  return { repository_id: repository, commit_id: commit, name };
}

/** Call it before sending: the answer may be lost, or the process may end, after people can see what was sent. */
export function savePublishing(db: Db, proposal: string, publication: Publication, sentAt: number): Promise<void> {
  return insert(db, proposal, { ...publication, githubAt: sentAt - (sentAt % 1000), sentAt, answered: false });
}

/** Keeps the first time that people could see a digest and revision. */
export function savePublication(db: Db, proposal: string, seen: Omit<TimedPublication, "answered">): Promise<void> {
  return insert(db, proposal, { ...seen, answered: true });
}

async function insert(db: Db, proposal: string, publication: TimedPublication): Promise<void> {
  const { digest, revision, githubAt, sentAt, answered } = publication;
  const row = { proposal_id: proposal, digest, revision, github_at: githubAt, sent_at: sentAt };
  await addRows(db, "publications", [{ ...row, answered: Number(answered) }]);
}

export async function loadPublications(db: Db, proposal: string): Promise<TimedPublication[]> {
  const rows = await db
    .selectFrom("publications")
    .select(["digest", "revision", "github_at as githubAt", "sent_at as sentAt", "answered"])
    .where("proposal_id", "=", proposal)
    .execute();
  return rows.map((row) => ({ ...row, digest: row.digest as Digest, answered: row.answered === 1 }));
}
