import { z } from "zod";
import { TooLarge, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { PAGE_INFO, type Page, page, timestamp } from "./shapes.ts";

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

const move = z.object({ ref: z.string(), before: Oid, after: Oid, timestamp });
export type Move = z.output<typeof move>;

/** The pull requests that were opened, closed, pushed to or commented on from `since` on. */
export function readPullsSince(github: RepositoryConnection, since: number): Promise<ListedPull[]> {
  const parameters = { state: "all", sort: "updated", direction: "desc" };
  return listWhile(github, "GET /repos/{owner}/{repo}/pulls", parameters, pull, (one) => one.updated_at >= since);
}

/** Every move of every branch from `since` on, newest first. */
export function readMovesSince(github: RepositoryConnection, since: number): Promise<Move[]> {
  return listWhile(github, "GET /repos/{owner}/{repo}/activity", {}, move, (one) => one.timestamp >= since);
}

/** Each commit that a fork's pull request has, or had before a force push. The fork itself may be private or gone. */
export async function readCommitsEverProposed(
  github: RepositoryConnection,
  { number, base, head }: ListedPull,
): Promise<Oid[]> {
  const forced = z.object({ beforeCommit: z.object({ oid: Oid }).nullable() });
  const tips = new Set([head.sha]);
  let after: string | null = null;
  do {
    const { pullRequest }: { pullRequest: { timelineItems: Page<z.output<typeof forced>> } } = await github.query(
      `pullRequest(number: $number) { timelineItems(itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT], first: 100, after: $after) {
        ${PAGE_INFO} nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } }
      } }`,
      { "number: Int!": number, "after: String": after },
      z.object({ pullRequest: z.object({ timelineItems: page(forced) }) }),
    );
    for (const { beforeCommit } of pullRequest.timelineItems.nodes) if (beforeCommit) tips.add(beforeCommit.oid);
    after = pullRequest.timelineItems.next;
  } while (after !== null);
  const commits = [...tips];
  for (const tip of tips) {
    // Anyone can open such a pull request, so one that is too large or unrelated must not end the search.
    const comparison = await unless([404], readComparison(github, base.sha, tip)).catch((error: unknown) => {
      if (error instanceof TooLarge) return null;
      throw error;
    });
    commits.push(...(comparison?.commits ?? []).map(({ id }) => id));
  }
  return commits;
}

/** Reads no page past the first item that is not wanted. */
async function listWhile<T>(
  github: RepositoryConnection,
  route: string,
  parameters: object,
  item: z.ZodType<T>,
  wanted: (item: T) => boolean,
): Promise<T[]> {
  const items: T[] = [];
  for (let cursor = {}; ; ) {
    const { data, headers } = await github.send(route, { per_page: 100, ...parameters, ...cursor }, z.array(item));
    items.push(...data.filter(wanted));
    const next = /<([^>]+)>; rel="next"/.exec(String(headers.link))?.[1];
    if (!next || !data.every(wanted)) return items;
    cursor = Object.fromEntries(new URL(next).searchParams);
  }
}
