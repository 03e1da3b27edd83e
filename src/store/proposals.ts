import type { Proposal } from "../core/proposal.ts";
import type { Db } from "./tables.ts";

/** What a proposal is found by when something outside its thread changes. */
export interface ProposalIndex {
  repository: number;
  number: number;
  kind: string;
  open: boolean;
  base: string | null;
  policyKey: string;
}

export async function loadProposal<P extends Proposal>(db: Db, id: string): Promise<P | null> {
  const row = await db.selectFrom("proposals").select("state").where("id", "=", id).executeTakeFirst();
  return row ? JSON.parse(row.state) : null;
}

export async function saveProposal(db: Db, proposal: Proposal, index: ProposalIndex): Promise<void> {
  const { repository, number, kind, base } = index;
  const current = { open: Number(index.open), base, policy_key: index.policyKey, state: JSON.stringify(proposal) };
  await db
    .insertInto("proposals")
    .values({ id: proposal.id, repository_id: repository, number, kind, ...current })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(current))
    .execute();
}

/** The threads of open proposals; with `policyKey`, only of those that were last judged under another policy. */
export async function openThreads(db: Db, repository: number, policyKey?: string): Promise<number[]> {
  const rows = await db
    .selectFrom("proposals")
    .select("number")
    .distinct()
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .$if(policyKey !== undefined, (query) => query.where("policy_key", "!=", policyKey as string))
    .execute();
  return rows.map(({ number }) => number);
}

export async function openProposalsInto<P extends Proposal>(db: Db, repository: number, base: string): Promise<P[]> {
  const rows = await db
    .selectFrom("proposals")
    .select("state")
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .where("base", "=", base)
    .execute();
  return rows.map(({ state }) => JSON.parse(state));
}
