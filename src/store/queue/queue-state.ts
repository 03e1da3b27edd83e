import { NOT_BY_ITSELF, SET_ASIDE, SUSPECT } from "../../core/crashes.ts";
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
  /** Null if it is not tried again by itself. */
  dueAt: number | null;
  attempts: number;
  /** How many servers in a row died while it ran. */
  crashes: number;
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
    // An older version's table has fewer columns.
    .selectAll("jobs")
    .select(["owner", "name", "resume_at"])
    .orderBy("due_at")
    .execute();
  const jobs = rows.map((row): QueuedJob => {
    const { key, kind, owner, name, due_at, resume_at, attempts, crashes = 0, holder, last_error: error } = row;
    const suspect = crashes >= SUSPECT && error !== null;
    const putOff = attempts === 0 && !suspect && error !== null && due_at > now;
    const paused = putOff || (resume_at !== null && resume_at > now);
    const waiting = paused ? "paused" : attempts > 0 || suspect ? "retrying" : due_at <= now ? "due" : "scheduled";
    const state = attempts >= MAX_ATTEMPTS || (crashes >= SET_ASIDE && holder === null) ? "set-aside" : waiting;
    const dueAt = due_at === NOT_BY_ITSELF ? null : paused ? Math.max(due_at, resume_at ?? 0) : due_at;
    return { key, kind, repository: owner && `${owner}/${name}`, state, dueAt, attempts, crashes, error };
  });
  const count = async (comparison: "=" | "!="): Promise<number> => {
    const entries = db.selectFrom("backlog").where("installation_id", comparison, PARKED);
    return (await entries.select(({ fn }) => fn.countAll<number>().as("total")).executeTakeFirstOrThrow()).total;
  };
  return { jobs, backlog: await count("!="), parked: await count("=") };
}
