import type { Db } from "../tables.ts";
import { PARKED } from "./backlog.ts";
import { MAX_ATTEMPTS } from "./leases.ts";

export const JOB_STATES = ["set-aside", "retrying", "paused", "due", "scheduled"] as const;

export interface QueuedJob {
  key: string;
  kind: string;
  /** `owner/name`, or null for a chore. */
  repository: string | null;
  state: (typeof JOB_STATES)[number];
  dueAt: number;
  attempts: number;
  error: string | null;
}

export interface QueueState {
  jobs: QueuedJob[];
  /** How many threads and repositories wait for a sweep, and how many for a repository to be reachable again. */
  backlog: number;
  parked: number;
}

export async function queueState(db: Db, now: number): Promise<QueueState> {
  const rows = await db
    .selectFrom("jobs")
    .leftJoin("repositories", "repositories.id", "jobs.repository_id")
    .leftJoin("pauses", "pauses.installation_id", "repositories.installation_id")
    .select(["key", "kind", "owner", "name", "due_at", "resume_at", "attempts", "last_error as error"])
    .orderBy("due_at")
    .execute();
  const jobs = rows.map(({ key, kind, owner, name, due_at, resume_at, attempts, error }): QueuedJob => {
    const putOff = attempts === 0 && error !== null && due_at > now;
    const paused = putOff || (resume_at !== null && resume_at > now);
    const waiting = paused ? "paused" : attempts > 0 ? "retrying" : due_at <= now ? "due" : "scheduled";
    const state = attempts >= MAX_ATTEMPTS ? "set-aside" : waiting;
    const dueAt = paused ? Math.max(due_at, resume_at ?? 0) : due_at;
    return { key, kind, repository: owner && `${owner}/${name}`, state, dueAt, attempts, error };
  });
  const count = async (comparison: "=" | "!="): Promise<number> => {
    const entries = db.selectFrom("backlog").where("installation_id", comparison, PARKED);
    return (await entries.select(({ fn }) => fn.countAll<number>().as("total")).executeTakeFirstOrThrow()).total;
  };
  return { jobs, backlog: await count("!="), parked: await count("=") };
}
