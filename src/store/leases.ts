import { type Nullable, type SelectQueryBuilder, sql } from "kysely";
import type { Work } from "../core/jobs.ts";
import { GREEN_PASS, LAST, type Lease, least, PRIORITIES } from "./queue.ts";
import type { Db, Tables } from "./tables.ts";

/** Jobs up to this priority may take a green away, and have workers of their own. */
export const PRESSING = GREEN_PASS;

/** A job that has failed this often in a row is set aside. */
export const MAX_ATTEMPTS = 12;

type Joined = Omit<Tables, "repositories"> & { repositories: Nullable<Tables["repositories"]> };
type JobQuery = SelectQueryBuilder<Joined, "jobs" | "repositories", object>;

const EVERY_PRIORITY = Array.from({ length: LAST + 1 }, (_, priority) => priority);

/** The jobs that are due and not held, apart from those of a rate-limited installation, most urgent first. */
export function dueJobs(db: Db, now: number): JobQuery {
  const paused = db.selectFrom("pauses").select("installation_id").where("resume_at", ">", now);
  return (
    db
      .selectFrom("jobs")
      .leftJoin("repositories", "repositories.id", "jobs.repository_id")
      // Naming each priority lets the index skip the jobs that are not due yet.
      .where("priority", "in", EVERY_PRIORITY)
      .where("due_at", "<=", now)
      .where("holder", "is", null)
      .where(sql`coalesce(repositories.installation_id, -1)`, "not in", paused)
      .orderBy("priority")
      .orderBy("due_at")
  );
}

export async function selectLeases(jobs: JobQuery, now: number): Promise<Lease[]> {
  const rows = await jobs
    .select(["key", "job", "version", "attempts", "priority", "since", "installation_id"])
    .execute();
  return rows.map(({ installation_id, ...row }) => {
    const job: Work = JSON.parse(row.job);
    return { ...row, job, installation: job.kind === "installation" ? job.number : installation_id, startedAt: now };
  });
}

export function dueLeases(db: Db, now: number, running: string[], limit: number): Promise<Lease[]> {
  const due = dueJobs(db, now).limit(limit);
  return selectLeases(running.length > 0 ? due.where("key", "not in", running) : due, now);
}

/** Takes a job that succeeded off the queue, unless it was added again meanwhile or recurs at `nextAt`. */
export async function complete(db: Db, { key, version, startedAt }: Lease, nextAt?: number): Promise<void> {
  if (nextAt === undefined) {
    const done = db.deleteFrom("jobs").where("key", "=", key).where("version", "=", version);
    if ((await done.executeTakeFirst()).numDeletedRows > 0) return;
  }
  await db
    .updateTable("jobs")
    .set({
      holder: null,
      attempts: 0,
      last_error: null,
      since: startedAt,
      due_at: sql`case when version = ${version} then cast(${nextAt ?? startedAt} as bigint) else ${startedAt} end`,
    })
    .where("key", "=", key)
    .execute();
}

export interface Setback {
  error: string;
  attempts: number;
  dueAt: number;
  /** Puts it behind all other work. */
  demote: boolean;
}

/** A job that was added again while it ran stays due. */
export async function postpone(db: Db, { key, job, version }: Lease, setback: Setback): Promise<void> {
  const { error, attempts, dueAt, demote } = setback;
  await db
    .updateTable("jobs")
    .set({
      holder: null,
      attempts,
      last_error: error.replaceAll("\0", ""),
      due_at: sql`case when version = ${version} then ${dueAt} else due_at end`,
      // A sweep that failed may have shut a check, so it is tried again as ordinary work.
      priority: demote
        ? sql`case when version = ${version} then ${LAST} else priority end`
        : least("priority", PRIORITIES[job.kind]),
    })
    .where("key", "=", key)
    .execute();
}

export async function pauseInstallation(db: Db, installation: number, until: number): Promise<void> {
  await db
    .insertInto("pauses")
    .values({ installation_id: installation, resume_at: until })
    .onConflict((conflict) =>
      conflict.column("installation_id").doUpdateSet({ resume_at: until }).where("pauses.resume_at", "<", until),
    )
    .execute();
}
