import type { Job } from "../core/jobs.ts";
import { enqueueAll } from "./queue/queue.ts";
import { queuedJobs } from "./queue/queue.ts";
import type { Db } from "./tables.ts";
import { loadLinks } from "./objectives.ts";

/** What has changed outside the threads: the policy, someone's rights, a branch's tip, or the objective of an issue. */
export type Moved = "policy" | "rights" | { base: string } | { objective: number };

/**
 * The one answer to "it moved while I worked". A pass that is under way may have read the old value, and has stored
 * nothing yet to show it. So each thread's job that is in the queue, and could depend on it, runs once more. Whoever
 * commits this and then looks at the stored proposals misses no pass: each has either been stored or is run again.
 */
export async function rerunPasses(db: Db, repository: number, moved: Moved, now: number): Promise<void> {
  let jobs = await queuedJobs(db, repository, "pull-request");
  if (typeof moved === "string") jobs.push(...(await queuedJobs(db, repository, "issue")));
  else if ("base" in moved) jobs = await mayTarget(db, repository, jobs, moved.base);
  else {
    // An objective is in the database, so those that link it have to be found in the transaction that changes it.
    for (const { number } of await loadLinks(db, repository, moved.objective))
      jobs.push({ kind: "pull-request", repository, number });
  }
  await enqueueAll(db, jobs, now);
}

/** Leaves out the pull requests that were last seen to target another branch. */
async function mayTarget(db: Db, repository: number, jobs: Job[], base: string): Promise<Job[]> {
  const kept: Job[] = [];
  for (const job of jobs) {
    const elsewhere = db
      .selectFrom("proposals")
      .select("id")
      .where("repository_id", "=", repository)
      .where("base", "!=", base);
    if (!("number" in job && (await elsewhere.where("number", "=", job.number).executeTakeFirst()))) kept.push(job);
  }
  return kept;
}
