import { sql } from "kysely";
import type { z } from "zod";
import type { Job, ThreadJob } from "../core/jobs.ts";
import { Execution, type Frozen, Proposal, pullRequestId, StoredPullRequest, stands } from "../core/thread/state.ts";
import { prepared } from "./prepared.ts";
import { addRows, deleteRows, findRow, findRows, parseColumn, parseOrNull, saveRow } from "./rows.ts";
import type { Db } from "./tables.ts";

/** What a proposal is found by when something outside its thread changes. */
export interface ProposalIndex {
  repository: number;
  number: number;
  /** The job that looks after its thread. */
  thread: "pull-request" | "issue";
  open: boolean;
  base: string | null;
  policyKey: string;
}

/** What a pull request and an execution have in common. */
export function loadProposal(db: Db, id: string): Promise<Proposal | null> {
  return load(db, Proposal, id);
}

export function loadPullRequest(db: Db, repository: number, number: number): Promise<StoredPullRequest | null> {
  return load(db, StoredPullRequest, pullRequestId(repository, number));
}

export function loadExecution(db: Db, id: string): Promise<Execution | null> {
  return load(db, Execution, id);
}

async function load<T>(db: Db, schema: z.ZodType<T>, id: string): Promise<T | null> {
  const row = await findRow(db, "proposals", { id });
  return row ? parseColumn(schema, row.state, "proposals", id) : null;
}

type Saved = Frozen<StoredPullRequest | Execution>;

export async function saveProposal(db: Db, proposal: Saved, index: ProposalIndex): Promise<void> {
  const { repository, number, thread, open, base, policyKey } = index;
  const approvals = proposal.approvals.filter((one) => stands(one) && one.waives === null).length;
  const state = JSON.stringify(proposal);
  const current = { approvals, open: Number(open), base, policy_key: policyKey, used_at: null, state };
  await saveRow(db, "proposals", { id: proposal.id }, current, { repository_id: repository, number, thread });
}

/** The jobs of the threads with open proposals; with `policyKey`, only of those that were last judged under another policy. */
export async function openThreads(db: Db, repository: number, policyKey?: string): Promise<Job[]> {
  const rows = await db
    .selectFrom("proposals")
    .select(["number", "thread"])
    .distinct()
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .$if(policyKey !== undefined, (query) => query.where("policy_key", "!=", policyKey as string))
    .execute();
  return rows.map(({ number, thread }) => ({ kind: thread, repository, number }));
}

/** The proposal is null if its row is damaged. Its thread's job then has to run, so that its check fails. */
type Scan<P> = AsyncGenerator<{ proposal: P | null; thread: ThreadJob }>;

/** A repository's open pull requests and pending executions. */
export function openProposals(db: Db, repository: number): Scan<Proposal> {
  return scanOpen(db, Proposal, repository);
}

const Traced = Proposal.extend({ provenance: StoredPullRequest.shape.provenance });

/** Those of them on which an approval stands. */
export function approvedProposals(db: Db, repository: number): Scan<z.infer<typeof Traced>> {
  return scanOpen(db, Traced, repository, undefined, true);
}

const LastRead = StoredPullRequest.pick({ reading: true });

/** Every push to a base runs this, so it checks no more of a row than it gives. */
export function openPullRequestsInto(db: Db, repository: number, base: string): Scan<z.infer<typeof LastRead>> {
  return scanOpen(db, LastRead, repository, base);
}

const PAGE = 500;

const selectOpen = prepared((db, repository: number, base: string | undefined, after: string, approvals: number) =>
  db
    .selectFrom("proposals")
    .select(["id", "state", "thread", "number"])
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .$if(base !== undefined, (query) => query.where("base", "=", base as string))
    .where("approvals", ">=", approvals)
    .where("id", ">", after)
    .orderBy("id")
    .limit(sql.lit(PAGE)),
);

/** A page at a time, so that memory does not grow with the number that are open. */
async function* scanOpen<P>(
  db: Db,
  schema: z.ZodType<P>,
  repository: number,
  base?: string,
  approved = false,
): Scan<P> {
  for (let after = "", more = true; more; ) {
    const { rows } = await selectOpen(db, repository, base, after, Number(approved));
    for (const { state, thread: kind, number } of rows)
      yield { proposal: parseOrNull(schema, state), thread: { kind, repository, number } };
    [after, more] = [rows.at(-1)?.id ?? after, rows.length === PAGE];
  }
}

/** Null for a pull request that has had no pass yet. */
export async function threadJobOf(db: Db, id: string): Promise<ThreadJob | null> {
  const row = await findRow(db, "proposals", { id });
  return row ? { kind: row.thread, repository: row.repository_id, number: row.number } : null;
}

export async function useHolders(db: Db, repository: number, agent: string): Promise<string[]> {
  const rows = await findRows(db, "uses", { repository_id: repository, agent });
  return rows.map((row) => row.proposal_id);
}

/** Throws if others have taken all `limit` uses since they were counted. */
export async function takeUse(db: Db, repository: number, agent: string, holder: string, limit: number): Promise<void> {
  const others = (await useHolders(db, repository, agent)).filter((other) => other !== holder);
  if (others.length >= limit) throw new Error("Another proposal took the last use");
  await addRows(db, "uses", [{ repository_id: repository, agent, proposal_id: holder }]);
}

/** Whether the proposal held any. */
export async function releaseUses(db: Db, repository: number, proposal: string): Promise<boolean> {
  return (await deleteRows(db, "uses", { repository_id: repository, proposal_id: proposal })) > 0;
}
