import { z } from "zod";
import type { Landed } from "../core/action/pull-request-action.ts";
import { unless } from "../core/errors.ts";
import { type Account, Oid } from "../core/ids.ts";
import type { Movement } from "../core/watch/direct-push.ts";
import { readBranchActivity } from "./activity.ts";
import { readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ACTOR, graphqlAccount, maybeOid, nodes, oidOf, text, timestamp } from "./shapes.ts";

const MAX_COMMITS_AHEAD = 200;

const COMMIT = "oid message parents(first: 2) { nodes { oid } }";
const commit = z.object({ oid: Oid, message: text, parents: nodes(oidOf) });
type Commit = z.output<typeof commit>;

const MERGE = `pullRequest(number: $number) { baseRefOid mergedAt mergedBy { ${ACTOR} } mergeCommit { ${COMMIT} } }`;
const merge = z.object({
  baseRefOid: Oid,
  mergedAt: timestamp,
  mergedBy: graphqlAccount,
  mergeCommit: commit.nullable(),
});

/** Who merged a pull request, when, and what that put on the base. GitHub does not name the method, so the commits tell it. */
export async function readLanded(
  github: RepositoryConnection,
  { number, base, head }: { number: number; base: string; head: Oid },
): Promise<Landed & { by: Account | null; at: number }> {
  const [{ pullRequest: pull }, activity] = await Promise.all([
    github.query(MERGE, { "number: Int!": number }, z.object({ pullRequest: merge })),
    unless([404], readBranchActivity(github, base)),
  ]);
  const { mergeCommit: last, mergedAt: at, mergedBy: by } = pull;
  const before = activity?.find(({ after }) => after === (last?.oid ?? head))?.before;
  if (!last?.parents[0] || last.oid === head) {
    const tip = before ?? pull.baseRefOid;
    const onto = (await unless(["too-large"], readComparison(github, tip, head)))?.mergeBase.id ?? tip;
    return { by, at, method: "fast-forward", commit: head, onto, tip };
  }
  const { method, onto } =
    last.parents.length > 1
      ? { method: "merge" as const, onto: last.parents[0] }
      : await squashOrRebase(github, last, head, [before, pull.baseRefOid]);
  return { by, at, method, commit: last.oid, onto, tip: before ?? (await lastTip(github, onto, activity ?? [], at)) };
}

/**
 * A rebase keeps the message of each commit that it copies. It drops one that has become empty, whose message may be
 * an earlier commit's too, so the walk also ends at any of the base's `tips` and at another pull request's last commit.
 */
async function squashOrRebase(
  github: RepositoryConnection,
  last: Commit,
  head: Oid,
  tips: (Oid | undefined)[],
): Promise<Pick<Landed, "method" | "onto">> {
  let onto = last.parents[0] as Oid;
  const proposed = (await unless(["too-large"], readComparison(github, onto, head)))?.commits ?? [];
  const messages = proposed.filter(({ parents }) => parents.length < 2).map(({ message }) => message.trim());
  const isCopy = ({ message, parents }: Commit): boolean => {
    const index = parents.length === 1 ? messages.indexOf(message.trim()) : -1;
    if (index >= 0) messages.splice(index, 1);
    return index >= 0;
  };
  if (!isCopy(last)) return { method: "squash", onto };
  while (!tips.includes(onto) && messages.length > 0) {
    const earlier = await readOfCommit(github, onto, COMMIT, commit);
    if (!isCopy(earlier) || (await endsMerge(github, onto))) break;
    onto = earlier.parents[0] as Oid;
  }
  return { method: "rebase", onto };
}

/**
 * The newest commit, from `onto` back, that the branch ever stood at. The layers of a stack are taken to land in one
 * push: otherwise an upper layer may be reported as a bypass.
 */
async function lastTip(github: RepositoryConnection, onto: Oid, activity: Movement[], mergedAt: number): Promise<Oid> {
  if (!activity.some(({ at }) => at <= mergedAt)) return onto;
  const tips = new Set(activity.flatMap(({ before, after }) => [before, after]));
  let candidate: Oid | undefined = onto;
  for (let steps = 0; candidate && steps < MAX_COMMITS_AHEAD; steps++) {
    if (tips.has(candidate)) return candidate;
    [candidate] = (await readOfCommit(github, candidate, COMMIT, commit)).parents;
  }
  return onto;
}

async function readOfCommit<T>(github: RepositoryConnection, oid: Oid, fields: string, of: z.ZodType<T>): Promise<T> {
  const selected = `object(oid: $oid) { ... on Commit { ${fields} } }`;
  return (await github.query(selected, { "oid: GitObjectID!": oid }, z.object({ object: of }))).object;
}

/** The pull requests that GitHub merged as this commit. */
export async function readMergedAs(
  github: RepositoryConnection,
  oid: Oid,
): Promise<{ number: number; headRefOid: Oid }[]> {
  const pull = z.object({ number: z.number(), headRefOid: Oid, mergeCommit: maybeOid });
  const fields = "associatedPullRequests(first: 100) { nodes { number headRefOid mergeCommit { oid } } }";
  const found = await readOfCommit(github, oid, fields, z.object({ associatedPullRequests: nodes(pull).nullable() }));
  return (found.associatedPullRequests ?? []).filter(({ mergeCommit }) => mergeCommit === oid);
}

/** Whether GitHub wrote this commit as the last of a merge. Anyone can make a commit the head of a pull request. */
async function endsMerge(github: RepositoryConnection, oid: Oid): Promise<boolean> {
  return (await readMergedAs(github, oid)).some(({ headRefOid }) => headRefOid !== oid);
}
