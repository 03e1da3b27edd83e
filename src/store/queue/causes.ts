/**
 * Why a job is in the queue: whose act asked for it, and whether that may take a green away. A job gathers causes until
 * it runs. Each is noted with the job's version, so that a run settles only those that came before it.
 */

import { type RawBuilder, sql } from "kysely";
import type { Doubt } from "../../core/doubt.ts";
import { jobKey, type Work } from "../../core/jobs.ts";
import { NO_ACCOUNT } from "../../core/pacing.ts";
import { prepared } from "../prepared.ts";
import type { Db, Tables } from "../tables.ts";

export interface Cause {
  account: number;
  doubt: Doubt;
}

/** `account` asked last. `other` asked before it, and is `NO_ACCOUNT` if nobody else did. */
export interface Causes extends Cause {
  other: number;
}

export const CAUSE_COLUMNS = ["account_id", "other_id", "other_version", "doubt_version", "firm_version"] as const;

type Columns = Pick<Tables["jobs"], (typeof CAUSE_COLUMNS)[number]>;

export function causeColumns({ account, doubt }: Cause): Columns {
  const doubts = { doubt_version: Number(doubt !== "none"), firm_version: Number(doubt === "firm") };
  return { account_id: account, other_id: NO_ACCOUNT, other_version: 0, ...doubts };
}

export function causesIn({ account_id, other_id, other_version, doubt_version, firm_version }: Columns): Causes {
  const doubt = firm_version > 0 ? "firm" : doubt_version > 0 ? "said" : "none";
  return { account: account_id, other: other_version > 0 ? other_id : NO_ACCOUNT, doubt };
}

const ANOTHER = "excluded.account_id <> 0 and jobs.account_id not in (0, excluded.account_id)";

/** For a job that is added again. */
export const CAUSE_ADDED: Record<keyof Columns, RawBuilder<number>> = {
  account_id: sql.raw("case when excluded.account_id = 0 then jobs.account_id else excluded.account_id end"),
  other_id: sql.raw(`case when ${ANOTHER} then jobs.account_id else jobs.other_id end`),
  other_version: sql.raw(`case when ${ANOTHER} then jobs.version else jobs.other_version end`),
  doubt_version: sql.raw("case when excluded.doubt_version > 0 then jobs.version + 1 else jobs.doubt_version end"),
  firm_version: sql.raw("case when excluded.firm_version > 0 then jobs.version + 1 else jobs.firm_version end"),
};

/** For a job that stays in the queue after a run of this version has succeeded. */
export function causesSettled(version: number): Record<`${"other" | "doubt" | "firm"}_version`, RawBuilder<number>> {
  return {
    other_version: sql`case when other_version > ${version} then other_version else 0 end`,
    doubt_version: sql`case when doubt_version > ${version} then doubt_version else 0 end`,
    firm_version: sql`case when firm_version > ${version} then firm_version else 0 end`,
  };
}

/** For a job that waits, once nothing up to this version has been found to cast doubt after all. */
export async function dispelDoubt(db: Db, { key, version }: { key: string; version: number }): Promise<void> {
  await db
    .updateTable("jobs")
    .set({ doubt_version: causesSettled(version).doubt_version })
    .where("key", "=", key)
    .execute();
}

const selectDoubted = prepared((db, keys: string[]) =>
  db.selectFrom("jobs").select("key").where("key", "in", keys).where("doubt_version", ">", 0),
);

/** Whether any of these jobs is queued for something that may take a green away. */
export async function anyInDoubt(db: Db, jobs: Work[]): Promise<boolean> {
  return (await selectDoubted(db, jobs.map(jobKey))).rows.length > 0;
}

const UNREAD_IN_DOUBT = sql<boolean>`doubt_version > 0 and last_error is not null`;

/** Whether this job has news of that kind, which its last run left unread: it was put off, failed or was held back. */
export async function waitsInDoubt(db: Db, job: Work): Promise<boolean> {
  const waiting = db.selectFrom("jobs").select("key").where("key", "=", jobKey(job)).where(UNREAD_IN_DOUBT);
  return (await waiting.executeTakeFirst()) !== undefined;
}

/** The objectives that these pull requests link, and whose jobs wait in that way. */
export async function objectivesInDoubt(db: Db, repository: number, numbers: number[]): Promise<number[]> {
  if (numbers.length === 0) return [];
  const waiting = db
    .selectFrom("links")
    .innerJoin("objectives", (join) =>
      join.onRef("objectives.repository_id", "=", "links.repository_id").onRef("objectives.issue", "=", "links.issue"),
    )
    .innerJoin("jobs", (join) => join.on(sql<boolean>`jobs.key = links.repository_id || '/issue/' || links.issue`))
    .select("links.issue")
    .distinct()
    .where("links.repository_id", "=", repository)
    .where("links.number", "in", numbers)
    .where(UNREAD_IN_DOUBT);
  return (await waiting.execute()).map(({ issue }) => issue);
}
