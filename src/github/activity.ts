import { z } from "zod";
import { unless } from "../core/errors.ts";
import { isFromFork } from "../core/github-site.ts";
import { type Account, Oid } from "../core/ids.ts";
import { buildsGroup } from "../core/provenance/attribute-commits.ts";
import type { Push } from "../core/provenance/trail.ts";
import type { Movement } from "../core/watch/direct-push.ts";
import type { RepositoryConnection } from "./connection.ts";
import type { LivePullRequest } from "./pull-request.ts";
import { restAccount, timestamp } from "./shapes.ts";

const MAX_PAGES = 10;

const move = z.object({
  ref: z.string(),
  before: Oid,
  after: Oid,
  timestamp,
  activity_type: z.string(),
  actor: restAccount.nullable().default(null),
});
const activities = z.array(move);

export type Move = z.output<typeof move>;

const ROUTE = "GET /repos/{owner}/{repo}/activity";

/** The pushes to the head branch, newest first. Empty where the App may not read the fork. */
export async function readActivity(github: RepositoryConnection, pull: LivePullRequest): Promise<Push[]> {
  const list = (await listAtHead(github, pull, { ref: `refs/heads/${pull.headBranch}` }, MAX_PAGES)) ?? [];
  // What came before this branch was created belongs to an earlier branch of the same name.
  const created = list.findIndex((one) => one.activity_type === "branch_creation" && one.timestamp <= pull.createdAt);
  return list.slice(0, created < 0 ? undefined : created + 1).map(toPush);
}

/** The repository's last hundred pushes to any branch but a merge queue's own, oldest first. */
export async function readLatestPushes(github: RepositoryConnection): Promise<(Push & { ref: string })[]> {
  const list = await github.list(ROUTE, {}, activities, 1);
  return list.flatMap((one) => (buildsGroup(one.ref, one.actor) ? [] : { ...toPush(one), ref: one.ref })).reverse();
}

/** The same for a pull request's fork. Null if that is gone, or the App may not read it. */
export async function readForkPushes(github: RepositoryConnection, pull: LivePullRequest): Promise<Push[] | null> {
  return (await listAtHead(github, pull, {}, 1))?.map(toPush).reverse() ?? null;
}

async function listAtHead(
  github: RepositoryConnection,
  pull: LivePullRequest,
  filter: object,
  pages: number,
): Promise<Move[] | null> {
  if (pull.headRepository === null) return null;
  const [owner, repo] = pull.headRepository.split("/");
  return unless(isFromFork(pull) ? [403, 404] : [], github.list(ROUTE, { owner, repo, ...filter }, activities, pages));
}

function toPush({ before, after, actor, timestamp }: Move): Push {
  return { before, after, by: actor, at: timestamp };
}

/** The latest moves of a branch, newest first, a hundred to a page. */
export async function readBranchActivity(github: RepositoryConnection, branch: string, pages = 1): Promise<Movement[]> {
  return (await github.list(ROUTE, { ref: `refs/heads/${branch}` }, activities, pages)).map((one) => ({
    ...toPush(one),
    forced: one.activity_type === "force_push",
    merge: one.activity_type === "pr_merge" || one.activity_type === "merge_queue_merge",
  }));
}

/** Every move of every branch from `since` on, newest first. */
export function readMovesSince(github: RepositoryConnection, since: number): Promise<Move[]> {
  return github.list(ROUTE, {}, activities, (one) => one.timestamp >= since);
}

/** Who made the latest hundred pushes and force pushes to a branch. A merge is neither. */
export async function readPushers(github: RepositoryConnection, branch: string): Promise<Account[]> {
  const pushers: Account[] = [];
  for (const type of ["push", "force_push"]) {
    const parameters = { ref: `refs/heads/${branch}`, activity_type: type };
    const pushes = await github.list(ROUTE, parameters, activities, 1);
    pushers.push(...pushes.flatMap((push) => push.actor ?? []));
  }
  return pushers;
}
