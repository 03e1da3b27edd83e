import { sql } from "kysely";
import type { Oid } from "../core/ids.ts";
import type { Place } from "../core/standing.ts";
import type { Db } from "./tables.ts";

export type Job = { repository: number } & (
  | { kind: "repository" | "pushes" }
  | { kind: "pull-request" | "issue" | "thread"; number: number }
  | { kind: "run"; run: number }
  | { kind: "group"; base: string; commit: Oid }
  | { kind: "workflow"; workflow: string }
  | ({ kind: "check" } & Place)
  /** Makes another job due later, without holding back or being swallowed by an earlier run of that job. */
  | { kind: "timer"; job: Job }
);

export interface Claim {
  key: string;
  job: Job;
  installation: number;
  version: number;
  attempts: number;
}

const URGENT = 0;
const PRIORITIES: Record<Job["kind"], number> = {
  timer: 1,
  repository: 1,
  check: 2,
  "pull-request": 3,
  issue: 3,
  run: 1,
  group: 2,
  workflow: 2,
  thread: 4,
  pushes: 4,
};

export function jobKey(job: Job): string {
  if (job.kind === "timer") return `timer/${jobKey(job.job)}`;
  const { repository, kind } = job;
  if (kind === "check") return `${repository}/${kind}/${job.commit}/${job.name}`;
  if (kind === "group") return `${repository}/${kind}/${job.commit}`;
  if (kind === "run") return `${repository}/${kind}/${job.run}`;
  if (kind === "workflow") return `${repository}/${kind}/${job.workflow}`;
  return "number" in job ? `${repository}/${kind}/${job.number}` : `${repository}/${kind}`;
}

/** A job is in the queue at most once. Adding it again while it runs makes it run once more. */
export async function enqueue(db: Db, job: Job, dueAt: number, options: { urgent?: boolean } = {}): Promise<void> {
  const priority = options.urgent ? URGENT : PRIORITIES[job.kind];
  const least = (column: string, value: number) =>
    sql<number>`case when ${sql.ref(column)} < ${value} then ${sql.ref(column)} else ${value} end`;
  await db
    .insertInto("jobs")
    .values({
      key: jobKey(job),
      job: JSON.stringify(job),
      kind: job.kind,
      repository_id: job.repository,
      priority,
      due_at: dueAt,
      version: 1,
      attempts: 0,
    })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet({
        version: sql`jobs.version + 1`,
        due_at: least("jobs.due_at", dueAt),
        priority: least("jobs.priority", priority),
      }),
    )
    .execute();
}

export async function enqueueLater(db: Db, job: Job, dueAt: number): Promise<void> {
  await enqueue(db, { kind: "timer", repository: job.repository, job }, dueAt);
}

/** The most urgent jobs that are due, apart from those that are running and those of a rate-limited installation. */
export async function dueJobs(db: Db, now: number, running: string[], limit: number): Promise<Claim[]> {
  const rows = await db
    .selectFrom("jobs")
    .innerJoin("repositories", "repositories.id", "jobs.repository_id")
    .leftJoin("pauses", "pauses.installation_id", "repositories.installation_id")
    .select(["key", "job", "version", "attempts", "repositories.installation_id as installation"])
    .where("priority", "in", [URGENT, ...new Set(Object.values(PRIORITIES))])
    .where("due_at", "<=", now)
    .where((where) => where.or([where("resume_at", "is", null), where("resume_at", "<=", now)]))
    .$if(running.length > 0, (query) => query.where("key", "not in", running))
    .orderBy("priority")
    .orderBy("due_at")
    .limit(limit)
    .execute();
  return rows.map((row) => ({ ...row, job: JSON.parse(row.job) }));
}

export async function complete(db: Db, { key, version }: Claim): Promise<void> {
  await db.deleteFrom("jobs").where("key", "=", key).where("version", "=", version).execute();
}

export async function postpone(db: Db, { key, version, attempts }: Claim, dueAt: number, error: string): Promise<void> {
  await db
    .updateTable("jobs")
    .set({
      attempts: attempts + 1,
      last_error: error,
      due_at: sql`case when version = ${version} then ${dueAt} else due_at end`,
    })
    .where("key", "=", key)
    .execute();
}

export async function pauseInstallation(db: Db, installation: number, until: number): Promise<void> {
  await db
    .insertInto("pauses")
    .values({ installation_id: installation, resume_at: until })
    .onConflict((conflict) => conflict.column("installation_id").doUpdateSet({ resume_at: until }))
    .execute();
}

export async function anyQueued(db: Db, jobs: Job[]): Promise<boolean> {
  return (
    (await db.selectFrom("jobs").select("key").where("key", "in", jobs.map(jobKey)).executeTakeFirst()) !== undefined
  );
}

export async function queuedJobs(db: Db, repository: number, kind: Job["kind"]): Promise<Job[]> {
  const rows = await db
    .selectFrom("jobs")
    .select("job")
    .where("repository_id", "=", repository)
    .where("kind", "=", kind)
    .execute();
  return rows.map((row) => JSON.parse(row.job));
}

/** The job that looks after a pull request or an issue, and every proposal in its thread. */
export type ThreadJob = { kind: "pull-request" | "issue"; repository: number; number: number };
