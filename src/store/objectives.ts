import { z } from "zod";
import { digest } from "../core/digest.ts";
import type { Digest } from "../core/ids.ts";
import type { Job } from "../core/jobs.ts";
import { type Frozen, type KeptOffer, Objective, Offer, objectiveId } from "../core/thread/state.ts";
import { readHistory } from "./ledger/ledger.ts";
import { enqueue } from "./queue/queue.ts";
import { addRows, deleteRows, findRow, findRows, parseColumn, parseOrNull, saveRow } from "./rows.ts";
import type { Db, InTransaction } from "./tables.ts";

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

/** The status comment of each issue in which the pull request's progress changes is published again. */
export async function replaceLinks(writing: InTransaction, proposal: string, links: OwnLink[]): Promise<void> {
  const { db, repository, now } = writing;
  const owner = { repository_id: repository, proposal_id: proposal };
  const rows = links.map((link) => ({ ...link, ...owner, progress: JSON.stringify(link.progress) }));
  const earlier = await findRows(db, "links", { proposal_id: proposal });
  const lacking = (some: typeof rows, others: typeof rows): typeof rows =>
    some.filter((one) => !others.some(({ issue, progress }) => issue === one.issue && progress === one.progress));
  const changed = [...lacking(rows, earlier), ...lacking(earlier, rows)];
  if (changed.length === 0) return;
  await deleteRows(db, "links", { proposal_id: proposal });
  await addRows(db, "links", rows);
  const issues = new Set(changed.flatMap(({ issue, progress }) => (progress === "null" ? [] : issue)));
  for (const number of issues) await enqueue(db, { kind: "thread", repository, number }, now);
}

/** The agents of the issue's last acceptance, by the ledger. */
export async function acceptedLogins(db: Db, repository: number, issue: number): Promise<string[]> {
  const events = (await readHistory(db, objectiveId(repository, issue))).map(({ event }) => event);
  const agents = events.findLast((event) => event.type === "objective-accepted")?.agents ?? [];
  return [...new Set(agents.map(({ login }) => login))];
}

export async function saveOffer(writing: InTransaction, issue: number, offer: Frozen<Offer>): Promise<void> {
  const { db, repository, now } = writing;
  // One draft can be worded for different agents.
  const id = `${offer.draft}/${digest([offer.text])}`;
  await saveRow(
    db,
    "offers",
    { repository_id: repository, issue, id },
    { offer: JSON.stringify(offer), saved_at: now },
  );
}

/** The digest stays, so that an old `/accept` line never comes to name a later draft that was made to start like it. */
export async function pruneOffers(db: Db, before: number): Promise<void> {
  await db
    .updateTable("offers")
    .set({ offer: "null" })
    .where("saved_at", "<", before)
    .where("offer", "!=", "null")
    .execute();
}

function offersIn(db: Db, repository: number, issue: number) {
  return db.selectFrom("offers").where("repository_id", "=", repository).where("issue", "=", issue);
}

export async function hasOffers(db: Db, repository: number, issue: number): Promise<boolean> {
  return (await offersIn(db, repository, issue).select("id").limit(1).executeTakeFirst()) !== undefined;
}

/** Those whose drafts' digests start with these hex digits. Of one that is pruned or damaged, only the digest is left. */
export async function loadOffers(db: Db, repository: number, issue: number, prefix: string): Promise<KeptOffer[]> {
  const named = offersIn(db, repository, issue).select(["id", "offer"]).where("id", "like", `${prefix}%`).orderBy("id");
  return (await named.execute()).map(
    ({ id, offer }) => parseOrNull(Offer, offer) ?? { draft: id.split("/")[0] as Digest },
  );
}
