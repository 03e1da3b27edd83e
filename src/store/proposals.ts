import type { z } from "zod";
import type { Job, ThreadJob } from "../core/jobs.ts";
import { Execution, type Frozen, Proposal, pullRequestId, StoredPullRequest, stands } from "../core/thread/state.ts";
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
  const current = { approvals, open: Number(open), base, policy_key: policyKey, state: JSON.stringify(proposal) };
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

const LastRead = StoredPullRequest.pick({ reading: true });

/** Every push to a base runs this, so it checks no more of a row than it gives. */
export function openPullRequestsInto(db: Db, repository: number, base: string): Scan<z.infer<typeof LastRead>> {
  return scanOpen(db, LastRead, repository, base);
}

/** A page at a time, so that memory does not grow with the number that are open. */
async function* scanOpen<P>(db: Db, schema: z.ZodType<P>, repository: number, base?: string): Scan<P> {
  const page = db
    .selectFrom("proposals")
    .select(["id", "state", "thread", "number"])
    .where("repository_id", "=", repository)
    .where("open", "=", 1)
    .$if(base !== undefined, (query) => query.where("base", "=", base as string))
    .orderBy("id")
    .limit(500);
  for (let rows = await page.execute(); rows.length > 0; ) {
    for (const { state, thread: kind, number } of rows)
      yield { proposal: parseOrNull(schema, state), thread: { kind, repository, number } };
    rows = await page.where("id", ">", rows.at(-1)?.id as string).execute();
  }
}

/** How many approvals stand on the open proposals of these repositories, apart from one proposal's. */
export async function countApprovals(db: Db, repositories: number[], except: string): Promise<number> {
  const { total } = await db
    .selectFrom("proposals")
    .select(({ fn }) => fn.sum("approvals").as("total"))
    .where("repository_id", "in", repositories)
    .where("open", "=", 1)
    .where("id", "!=", except)
    .executeTakeFirstOrThrow();
  return Number(total);
}

/** The dispatches, commands and tool calls of a thread, finished ones too. */
export async function loadExecutions(db: Db, repository: number, number: number): Promise<Execution[]> {
  const rows = await db
    .selectFrom("proposals")
    .select(["id", "state"])
    .where("repository_id", "=", repository)
    .where("number", "=", number)
    .where("base", "is", null)
    .orderBy("id")
    .execute();
  return rows.map(({ id, state }) => parseColumn(Execution, state, "proposals", id));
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
