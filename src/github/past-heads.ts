import { z } from "zod";
import { UNREADABLE, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { maybeOid, PAGE_INFO, page, timestamp } from "./shapes.ts";

const sha = z.object({ sha: Oid });
const pull = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  updated_at: timestamp,
  merged_at: timestamp.nullable(),
  base: sha.extend({ ref: z.string() }),
  head: sha.extend({ repo: z.object({ id: z.number() }).nullable() }),
});
export type ListedPull = z.output<typeof pull>;

/** The pull requests that were opened, closed, pushed to or commented on from `since` on. */
export function readPullsSince(github: RepositoryConnection, since: number): Promise<ListedPull[]> {
  const parameters = { state: "all", sort: "updated", direction: "desc" };
  return github.list("GET /repos/{owner}/{repo}/pulls", parameters, z.array(pull), (one) => one.updated_at >= since);
}

/** Each commit that a fork's pull request has, or had before a force push. The fork itself may be private or gone. */
export async function readCommitsEverProposed(
  github: RepositoryConnection,
  { number, base, head }: ListedPull,
): Promise<Oid[]> {
  const [forced] = await github.queryPages(
    `pullRequest(number: $number) { timelineItems(itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT], first: 100, after: $after) {
      ${PAGE_INFO} nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } }
    } }`,
    { "number: Int!": number },
    z.object({ pullRequest: z.object({ timelineItems: page(z.object({ beforeCommit: maybeOid })) }) }),
    ({ pullRequest }) => pullRequest.timelineItems,
  );
  const tips = new Set([head.sha, ...forced.flatMap(({ beforeCommit }) => beforeCommit ?? [])]);
  const commits = [...tips];
  for (const tip of tips) {
    // Anyone can open such a pull request, so one that is too large or unrelated must not end the search.
    const comparison = await unless(UNREADABLE, readComparison(github, base.sha, tip));
    commits.push(...(comparison?.commits ?? []).map(({ id }) => id));
  }
  return commits;
}
