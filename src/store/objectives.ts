import { z } from "zod";
import type { Job } from "../core/jobs.ts";
import { type Frozen, Objective } from "../core/thread/state.ts";
import { addRows, deleteRows, findRow, findRows, parseColumn, parseOrNull, saveRow } from "./rows.ts";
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
  const row = await findRow(db, "objectives", { repository_id: repository, issue });
  return row ? parseColumn(Objective, row.state, "objectives", repository, issue) : null;
}

/** Their issues, and those of any that are damaged. */
export async function activeObjectives(db: Db, repository: number): Promise<number[]> {
  const rows = await findRows(db, "objectives", { repository_id: repository });
  const active = rows.filter(({ state }) => (parseOrNull(Objective, state)?.status ?? "active") === "active");
  return active.map(({ issue }) => issue);
}

export async function saveObjective(db: Db, repository: number, objective: Frozen<Objective>): Promise<void> {
  const state = JSON.stringify(objective);
  await saveRow(db, "objectives", { repository_id: repository, issue: objective.issue }, { state });
}

export async function loadLinks(db: Db, repository: number, issue: number): Promise<IssueLink[]> {
  const rows = await findRows(db, "links", { repository_id: repository, issue });
  return rows.map(({ proposal_id: proposal, number, progress }) => ({
    issue,
    proposal,
    number,
    progress: parseColumn(LinkProgress, progress, "links", proposal, issue),
  }));
}

/** The jobs of the pull requests that link an issue. No damaged row gets in its way. */
export async function linkingJobs(db: Db, repository: number, issue: number): Promise<Job[]> {
  const rows = await findRows(db, "links", { repository_id: repository, issue });
  return rows.map(({ number }) => ({ kind: "pull-request", repository, number }));
}

type OwnLink = Omit<IssueLink, "proposal">;

export async function replaceLinks(db: Db, repository: number, proposal: string, links: OwnLink[]): Promise<void> {
  await deleteRows(db, "links", { proposal_id: proposal });
  const owner = { repository_id: repository, proposal_id: proposal };
  const rows = links.map((link) => ({ ...link, ...owner, progress: JSON.stringify(link.progress) }));
  await addRows(db, "links", rows);
}
