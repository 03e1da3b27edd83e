import type { Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import type { Policy } from "../../core/policy/policy.ts";
import { holdersOf, loadPushedCommits, type RecordedPush } from "../../store/pushed-commits.ts";
import { enqueue } from "../../store/queue.ts";
import type { Db } from "../../store/tables.ts";

/** Whether this record says that its commits are an agent's. It can come after a pull request with one of them has passed. */
export function isAgentsPush({ by, inherits }: RecordedPush, policy: Policy): boolean {
  return inherits !== undefined || (by !== null && isAgent(by, policy));
}

export async function anyClaimed(db: Db, repository: number, commits: Oid[], policy: Policy): Promise<boolean> {
  const rows = await loadPushedCommits(db, repository, commits);
  return rows.some(({ brought, push }) => brought && isAgentsPush(push, policy));
}

/** Makes those pull requests due that passed with one of these commits, which have turned out to be an agent's. */
export async function wakeHolders(db: Db, repository: number, commits: Oid[], now: number): Promise<void> {
  for (const number of await holdersOf(db, repository, commits))
    await enqueue(db, { kind: "pull-request", repository, number }, now);
}
