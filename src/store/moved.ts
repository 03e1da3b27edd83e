import type { Oid } from "../core/ids.ts";
import { type Job, jobKey } from "../core/jobs.ts";
import { linkingJobs } from "./objectives.ts";
import { prepared } from "./prepared.ts";
import { queuedJobs } from "./queue/queue.ts";
import { contains } from "./rows.ts";
import type { Db } from "./tables.ts";

/** What has changed outside the threads: the policy, someone's rights, a branch, a commit's checks, or an objective. */
export type Moved = "policy" | "rights" | { base: string } | { checksOf: Oid } | { objective: number };

/**
 * The one answer to "it moved while I worked". A pass that is under way may have read the old value, and has stored
 * nothing yet to show it. So each thread's job that is in the queue, and could depend on it, has to run once more. Ask
 * this before looking at the stored proposals, and no pass is missed: it is listed, stored, or has yet to begin. What
 * moves in the database itself is asked in the transaction that moves it, by the write `moved`.
 */
export async function overtakenBy(db: Db, repository: number, moved: Moved): Promise<Job[]> {
  const jobs = await dependents(db, repository, moved);
  if (typeof moved === "string") return [...jobs, ...(await queuedJobs(db, repository, "issue"))];
  return "objective" in moved ? [...jobs, ...(await linkingJobs(db, repository, moved.objective))] : jobs;
}

const selectElsewhere = prepared((db, repository: number, base: string) =>
  db
    .selectFrom("proposals")
    .select("number")
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .where("base", "!=", base),
);

/** No pull request depends on a branch other than its last target, or on a commit that none of its deliveries names. */
async function dependents(db: Db, repository: number, moved: Moved): Promise<Job[]> {
  const jobs = await queuedJobs(db, repository, "pull-request");
  if (jobs.length === 0 || typeof moved === "string" || "objective" in moved) return jobs;
  if ("base" in moved) {
    const { rows } = await selectElsewhere(db, repository, moved.base);
    const elsewhere = new Set(rows.map(({ number }) => number));
    return jobs.filter((job) => !("number" in job && elsewhere.has(job.number)));
  }
  const queued = db.selectFrom("jobs").select("key").where("repository_id", "=", repository);
  const pending = db.selectFrom("deliveries").select("job_key").where("job_key", "in", queued).where("done", "=", 0);
  const keys = new Set((await pending.where(contains("notice", moved.checksOf)).execute()).map((row) => row.job_key));
  return jobs.filter((job) => keys.has(jobKey(job)));
}
