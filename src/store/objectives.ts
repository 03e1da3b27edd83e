import type { Objective } from "../core/thread/objective.ts";
import type { Db } from "./tables.ts";

/** That a proposal names an issue, and how far it has come with the obligations there. */
export interface Claim {
  issue: number;
  proposal: string;
  number: number;
  /** Null unless the proposal works under the objective, and is open or merged. */
  progress: { open: string[]; met: string[] } | null;
}

export async function loadObjective(db: Db, repository: number, issue: number): Promise<Objective | null> {
  const row = await db
    .selectFrom("objectives")
    .select("state")
    .where("repository_id", "=", repository)
    .where("issue", "=", issue)
    .executeTakeFirst();
  return row ? JSON.parse(row.state) : null;
}

export async function activeObjectives(db: Db, repository: number): Promise<number[]> {
  const rows = await db.selectFrom("objectives").select("state").where("repository_id", "=", repository).execute();
  return rows
    .map(({ state }): Objective => JSON.parse(state))
    .filter(({ status }) => status === "active")
    .map(({ issue }) => issue);
}

export async function saveObjective(db: Db, repository: number, objective: Objective): Promise<void> {
  const state = JSON.stringify(objective);
  await db
    .insertInto("objectives")
    .values({ repository_id: repository, issue: objective.issue, state })
    .onConflict((conflict) => conflict.columns(["repository_id", "issue"]).doUpdateSet({ state }))
    .execute();
}

export async function loadClaims(db: Db, repository: number, issue: number): Promise<Claim[]> {
  const rows = await db
    .selectFrom("claims")
    .select(["issue", "proposal_id as proposal", "number", "progress"])
    .where("repository_id", "=", repository)
    .where("issue", "=", issue)
    .execute();
  return rows.map((row) => ({ ...row, progress: JSON.parse(row.progress) }));
}

export async function replaceClaims(
  db: Db,
  repository: number,
  proposal: string,
  claims: Omit<Claim, "proposal">[],
): Promise<void> {
  await db.deleteFrom("claims").where("proposal_id", "=", proposal).execute();
  for (const { issue, number, progress } of claims) {
    await db
      .insertInto("claims")
      .values({ repository_id: repository, issue, proposal_id: proposal, number, progress: JSON.stringify(progress) })
      .execute();
  }
}
