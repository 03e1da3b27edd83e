import { found, HttpError } from "../http-error.ts";
import { repositoryById } from "../model/repositories.ts";
import type { AttemptRecord, JobRecord, RunRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";

/** One attempt of a run, with what it belongs to. */
export interface Run {
  repo: Repository;
  record: RunRecord;
  attempt: AttemptRecord;
}

/** The run at the attempt with this number, or at its latest. */
export function getRun(world: World, id: number, attemptNumber = 0): Run {
  const record = world.store.runs.get(id);
  if (!record) throw new HttpError(404, `There is no run ${id}.`);
  const attempt = found(world.store.attempts.of(id).at(attemptNumber - 1));
  return { repo: found(repositoryById(world, record.repository)), record, attempt };
}

export function runOfJob(world: World, job: JobRecord): Run {
  const attempt = found(world.store.attempts.get(job.attempt));
  return getRun(world, attempt.run, attempt.number);
}

/** The job with this key in the workflow file; without one, the first that is running, or else the first. */
export function getJob(world: World, { record, attempt }: Run, key?: string): JobRecord {
  const jobs = world.store.jobs.of(attempt.id).filter((job) => job.key === (key ?? job.key));
  const job = jobs.find(({ status }) => status === "in_progress") ?? jobs[0];
  if (!job) throw new HttpError(404, `Run ${record.id} has no job ${key}.`);
  return job;
}

export function refOfRun({ ref }: RunRecord): { name: string; type: "branch" | "tag" } {
  return { name: ref.replace(/^refs\/\w+\//, ""), type: ref.startsWith("refs/tags/") ? "tag" : "branch" };
}
