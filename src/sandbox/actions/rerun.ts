import type { Account } from "../accounts.ts";
import { HttpError } from "../http-error.ts";
import { requireThreadRole } from "../model/permissions.ts";
import type { JobRecord } from "../store/records.ts";
import type { World } from "../world.ts";
import { startAttempt } from "./attempts.ts";
import type { Run } from "./runs.ts";

/** Starts a new attempt of the jobs that are picked, and of all that need them. */
export function rerun(world: World, actor: Account, run: Run, picked: (job: JobRecord) => boolean): void {
  requireThreadRole(run.repo, actor, "write");
  if (run.attempt.status !== "completed") throw new HttpError(403, "This workflow is already running");
  const jobs = world.store.jobs.of(run.attempt.id);
  const again = new Set(jobs.filter(picked).map((job) => job.key));
  if (again.size === 0) throw new HttpError(403, "The latest attempt has no such job to re-run.");
  for (const key of again) {
    for (const job of jobs) if (job.needs.includes(key)) again.add(job.key);
  }
  const kept = jobs.filter((job) => !again.has(job.key));
  startAttempt(world, run.repo, actor, run.record, kept);
}
