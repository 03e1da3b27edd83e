import type { z } from "zod";
import type { Job, ThreadJob } from "../core/jobs.ts";
import { Execution, type Frozen, type Proposal, pullRequestId, StoredPullRequest } from "../core/thread/state.ts";
import { parseColumn } from "./columns.ts";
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

export async function loadProposal<P extends Proposal>(db: Db, id: string): Promise<P | null> {
  const row = await db.selectFrom("proposals").select("state").where("id", "=", id).executeTakeFirst();
  return row ? JSON.parse(row.state) : null;
}

export function loadPullRequest(db: Db, repository: number, number: number): Promise<StoredPullRequest | null> {
  return load(db, StoredPullRequest, pullRequestId(repository, number));
}

export function loadExecution(db: Db, id: string): Promise<Execution | null> {
  return load(db, Execution, id);
}

async function load<T>(db: Db, schema: z.ZodType<T>, id: string): Promise<T | null> {
  const row = await db.selectFrom("proposals").select("state").where("id", "=", id).executeTakeFirst();
  return row ? parseColumn(schema, row.state, "proposals", id) : null;
}

export async function saveProposal(
  db: Db,
  proposal: Frozen<StoredPullRequest | Execution>,
  index: ProposalIndex,
): Promise<void> {
  const { repository, number, thread, base } = index;
  const approvals = proposal.approvals.filter(({ lost, waives }) => lost.length === 0 && waives === null).length;
  const current = {
    approvals,
    open: Number(index.open),
    base,
    policy_key: index.policyKey,
    state: JSON.stringify(proposal),
  };
  await db
    .insertInto("proposals")
    .values({ id: proposal.id, repository_id: repository, number, thread, ...current })
    .onConflict((conflict) => conflict.column("id").doUpdateSet(current))
    .execute();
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

/** A page at a time, so that memory does not grow with the number that are open. */
export async function* openProposalsInto<P extends Proposal>(
  db: Db,
  repository: number,
  base: string,
): AsyncGenerator<P> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; state: string }[] = await db
      .selectFrom("proposals")
      .select(["id", "state"])
      .where("repository_id", "=", repository)
      .where("open", "=", 1)
      .where("base", "=", base)
      .where("id", ">", after)
      .orderBy("id")
      .limit(500)
      .execute();
    for (const { state } of rows) yield JSON.parse(state);
    after = rows.at(-1)?.id;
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
  const row = await db
    .selectFrom("proposals")
    .select(["thread as kind", "repository_id as repository", "number"])
    .where("id", "=", id)
    .executeTakeFirst();
  return row ?? null;
}

/** A repository's open pull requests and pending executions, read a page at a time, with the jobs of their threads. */
export async function* openProposals(
  db: Db,
  repository: number,
): AsyncGenerator<{ proposal: Proposal; thread: ThreadJob }> {
  for (let after: string | undefined = ""; after !== undefined; ) {
    const rows: { id: string; state: string; thread: ThreadJob["kind"]; number: number }[] = await db
      .selectFrom("proposals")
      .select(["id", "state", "thread", "number"])
      .where("repository_id", "=", repository)
      .where("open", "=", 1)
      .where("id", ">", after)
      .orderBy("id")
      .limit(500)
      .execute();
    for (const { state, thread: kind, number } of rows)
      yield { proposal: JSON.parse(state), thread: { kind, repository, number } };
    after = rows.at(-1)?.id;
  }
}

export async function useHolders(db: Db, repository: number, agent: string): Promise<string[]> {
  const rows = await db
    .selectFrom("uses")
    .select("proposal_id")
    .where("repository_id", "=", repository)
    .where("agent", "=", agent)
    .execute();
  return rows.map((row) => row.proposal_id);
}

/** Throws if others have taken all `limit` uses since they were counted. */
export async function takeUse(
  db: Db,
  repository: number,
  agent: string,
  proposal: string,
  limit: number,
): Promise<void> {
  const others = (await useHolders(db, repository, agent)).filter((other) => other !== proposal);
  if (others.length >= limit) throw new Error("Another proposal took the last use");
  await db
    .insertInto("uses")
    .values({ repository_id: repository, agent, proposal_id: proposal })
    .onConflict((conflict) => conflict.doNothing())
    .execute();
}

/** Whether the proposal held any. */
export async function releaseUses(db: Db, repository: number, proposal: string): Promise<boolean> {
  const { numDeletedRows } = await db
    .deleteFrom("uses")
    .where("repository_id", "=", repository)
    .where("proposal_id", "=", proposal)
    .executeTakeFirst();
  return numDeletedRows > 0;
}
