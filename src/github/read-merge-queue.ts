import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { BRANCH, branch, POLICY_SOURCE, type PolicySource, policySource } from "./read-repository.ts";
import { PAGE_INFO, page } from "./shapes.ts";

/** A pull request in a merge group, at the head that was queued. */
export interface Member {
  number: number;
  head: Oid;
}

export interface LiveGroup {
  /** The group's own pull request and those ahead of it. Null if the queue has no such group. */
  members: Member[] | null;
  baseTip: Oid | null;
  source: PolicySource | null;
}

const entry = z.object({
  position: z.number(),
  headCommit: z.object({ oid: Oid }).nullable(),
  pullRequest: z.object({ number: z.number(), headRefOid: Oid }),
});

const schema = z.object({
  ...POLICY_SOURCE.shape,
  base: branch.nullable(),
  mergeQueue: z.object({ entries: page(entry) }).nullable(),
});

/** A `merge_group` delivery lists no pull requests, so they are read from the queue. */
export async function readGroup(github: RepositoryConnection, base: string, commit: Oid): Promise<LiveGroup> {
  const entries: z.output<typeof entry>[] = [];
  for (let after: string | null = null; ; ) {
    const reply: z.output<typeof schema> = await github.query(
      `${POLICY_SOURCE.fields} base: ref(qualifiedName: $ref) { ${BRANCH} }
      mergeQueue(branch: $branch) { entries(first: 100, after: $after) {
        ${PAGE_INFO} nodes { position headCommit { oid } pullRequest { number headRefOid } }
      } }`,
      { "ref: String!": `refs/heads/${base}`, "branch: String!": base, "after: String": after },
      schema,
      POLICY_SOURCE.roots,
    );
    entries.push(...(reply.mergeQueue?.entries.nodes ?? []));
    after = reply.mergeQueue?.entries.next ?? null;
    if (after !== null) continue;
    const own = entries.find(({ headCommit }) => headCommit?.oid === commit);
    const held =
      own && entries.filter(({ position }) => position <= own.position).sort((a, b) => a.position - b.position);
    const members = held?.map(({ pullRequest }) => ({ number: pullRequest.number, head: pullRequest.headRefOid }));
    return { members: members ?? null, baseTip: reply.base?.tip ?? null, source: policySource(reply) };
  }
}
