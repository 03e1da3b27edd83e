import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { PolicySource } from "../core/policy/in-force.ts";
import type { RepositoryConnection } from "./connection.ts";
import { BRANCH, branch, POLICY_SOURCE, policySource } from "./repository.ts";
import { maybeOid, PAGE_INFO, page } from "./shapes.ts";

/** A pull request in a merge group, at the head that was queued. */
export interface QueuedMember {
  number: number;
  head: Oid;
  /** It is the next layer of a stack after the member before it, and so repeats that one's changes. */
  layer: boolean;
}

export interface LiveGroup {
  /** The group's own pull request and those that it is built on, first to last. Null if the queue has no such group. */
  members: QueuedMember[] | null;
  baseTip: Oid | null;
  source: PolicySource | null;
}

const entry = z.object({
  baseCommit: maybeOid,
  headCommit: maybeOid,
  pullRequest: z.object({ number: z.number(), headRefOid: Oid, headRefName: z.string(), baseRefName: z.string() }),
});

const schema = z.object({
  ...POLICY_SOURCE.shape,
  base: branch.nullable(),
  mergeQueue: z.object({ entries: page(entry) }).nullable(),
});

/** A `merge_group` delivery lists no pull requests, so they are read from the queue. */
export async function readGroup(github: RepositoryConnection, base: string, commit: Oid): Promise<LiveGroup> {
  const [entries, last] = await github.queryPages(
    `${POLICY_SOURCE.fields} base: ref(qualifiedName: $ref) { ${BRANCH} }
    mergeQueue(branch: $branch) { entries(first: 100, after: $after) {
      ${PAGE_INFO} nodes { baseCommit { oid } headCommit { oid } pullRequest { number headRefOid headRefName baseRefName } }
    } }`,
    { "ref: String!": `refs/heads/${base}`, "branch: String!": base },
    schema,
    ({ mergeQueue }) => mergeQueue?.entries,
    POLICY_SOURCE.roots,
  );
  return { members: membersOf(entries, base, commit), baseTip: last.base?.tip ?? null, source: policySource(last) };
}

/** An entry that conflicts keeps its place and is in no group. One whose checks failed has the same state, and is in one. */
function membersOf(entries: z.output<typeof entry>[], base: string, commit: Oid): QueuedMember[] | null {
  const built = new Map(entries.flatMap((one) => (one.headCommit ? [[one.headCommit, one] as const] : [])));
  const members: QueuedMember[] = [];
  let next = built.get(commit);
  while (next && members.length < built.size) {
    const { number, headRefOid: head, baseRefName } = next.pullRequest;
    next = next.baseCommit ? built.get(next.baseCommit) : undefined;
    members.unshift({ number, head, layer: baseRefName !== base && baseRefName === next?.pullRequest.headRefName });
  }
  return members.length > 0 ? members : null;
}
