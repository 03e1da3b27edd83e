import { z } from "zod";
import type { Job } from "../core/jobs.ts";
import { type Frozen, Objective } from "../core/thread/state.ts";
import { parseColumn, parseOrNull } from "./columns.ts";
import type { Db } from "./tables.ts";

/** The ids of a pull request's obligations. Null unless it works under the objective, and is open or merged. */
export const LinkProgress = z.object({ open: z.array(z.string()), met: z.array(z.string()) }).nullable();

/** That a pull request links an issue, and how far it has come with the obligations there. */
export interface IssueLink {
  issue: number;
  proposal: string;
  number: number;
  progress: z.infer<typeof LinkProgress>;
}

export async function loadObjective(db: Db, repository: number, issue: number): Promise<Objective | null> {
  const row = await db
    .selectFrom("objectives")
    .select("state")
    .where("repository_id", "=", repository)
    .where("issue", "=", issue)
    .executeTakeFirst();
  return row ? parseColumn(Objective, row.state, "objectives", repository, issue) : null;
}

/** Their issues, and those of any that are damaged. */
export async function activeObjectives(db: Db, repository: number): Promise<number[]> {
  const rows = await db.selectFrom("objectives").selectAll().where("repository_id", "=", repository).execute();
  return rows
    .filter(({ state }) => (parseOrNull(Objective, state)?.status ?? "active") === "active")
    .map(({ issue }) => issue);
}

export async function saveObjective(db: Db, repository: number, objective: Frozen<Objective>): Promise<void> {
  const state = JSON.stringify(objective);
  await db
    .insertInto("objectives")
    .values({ repository_id: repository, issue: objective.issue, state })
    .onConflict((conflict) => conflict.columns(["repository_id", "issue"]).doUpdateSet({ state }))
    .execute();
}

export async function loadLinks(db: Db, repository: number, issue: number): Promise<IssueLink[]> {
  const rows = await db
    .selectFrom("links")
    .select(["issue", "proposal_id as proposal", "number", "progress"])
    .where("repository_id", "=", repository)
    .where("issue", "=", issue)
    .execute();
  return rows.map((row) => ({
    ...row,
    progress: parseColumn(LinkProgress, row.progress, "links", row.proposal, issue),
  }));
}

/** The jobs of the pull requests that link an issue. No damaged row gets in its way. */
export async function linkingJobs(db: Db, repository: number, issue: number): Promise<Job[]> {
  const links = db.selectFrom("links").select("number").where("repository_id", "=", repository);
  const rows = await links.where("issue", "=", issue).execute();
  return rows.map(({ number }) => ({ kind: "pull-request", repository, number }));
}

export async function replaceLinks(
  db: Db,
  repository: number,
  proposal: string,
  links: Omit<IssueLink, "proposal">[],
): Promise<void> {
  await db.deleteFrom("links").where("proposal_id", "=", proposal).execute();
  for (const { issue, number, progress } of links) {
    await db
      .insertInto("links")
      .values({ repository_id: repository, issue, proposal_id: proposal, number, progress: JSON.stringify(progress) })
      .execute();
  }
}
