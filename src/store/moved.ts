import type { Oid } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import { jobKey } from "../core/jobs.ts";
import { contains } from "./columns.ts";
import { linkingJobs } from "./objectives.ts";
import { enqueueAll, queuedJobs } from "./queue/queue.ts";
import type { Db } from "./tables.ts";

/** What has changed outside the threads: the policy, someone's rights, a branch, a commit's checks, or an objective. */
export type Moved = "policy" | "rights" | { base: string } | { checksOf: Oid } | { objective: number };

/**
 * The one answer to "it moved while I worked". A pass that is under way may have read the old value, and has stored
 * nothing yet to show it. So each thread's job that is in the queue, and could depend on it, runs once more. Whoever
 * commits this and then looks at the stored proposals misses no pass: each has either been stored or is run again.
 */
export async function rerunPasses(db: Db, repository: number, moved: Moved, now: number): Promise<void> {
  const jobs: Job[] = [];
  for (const job of await queuedJobs(db, repository, "pull-request"))
    if (await mayDepend(db, job, moved)) jobs.push(job);
  if (typeof moved === "string") jobs.push(...(await queuedJobs(db, repository, "issue")));
  else if ("objective" in moved) {
    // An objective is in the database, so those that link it have to be found in the transaction that changes it.
    jobs.push(...(await linkingJobs(db, repository, moved.objective)));
  }
  await enqueueAll(db, jobs, now);
}

/** Not on a branch other than the one that it last targeted, nor on a commit that none of its deliveries names. */
async function mayDepend(db: Db, job: Job, moved: Moved): Promise<boolean> {
  if (typeof moved === "string" || "objective" in moved || !("number" in job)) return true;
  if ("base" in moved) {
    const stored = db.selectFrom("proposals").select("id").where("repository_id", "=", job.repository);
    return !(await stored.where("number", "=", job.number).where("base", "!=", moved.base).executeTakeFirst());
  }
  const pending = db.selectFrom("deliveries").select("id").where("job_key", "=", jobKey(job)).where("done", "=", 0);
  return (await pending.where(contains("notice", moved.checksOf)).executeTakeFirst()) !== undefined;
}
