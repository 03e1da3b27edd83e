import { z } from "zod";
import { readDifference } from "../changes/diff-trees.ts";
import { type PullRequestAction, pullRequestAction } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { UNREADABLE, UserError, unless } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { type Comparison, readComparison } from "../github/comparison.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { type GitHubObjects, gitHubObjects, newObjectCaches } from "../github/object-source.ts";
import { queryObjects, resolveRef } from "../github/objects.ts";
import { readStackBranch } from "../github/pull-request.ts";
import { PushedPaths } from "../github/read-ahead.ts";
import { nodes, oidOf } from "../github/shapes.ts";

/** The approved version is looked for among so many commits, and so many heads that were pushed over. */
const MAX_EARLIER = 50;
/** Of those heads, so many have their own commits searched too. */
const MAX_REPLACED_BRANCHES = 3;

const caches = newObjectCaches(new PushedPaths());

/** Each has its own budget of texts. */
export function objectsOf(github: RepositoryConnection): GitHubObjects {
  return gitHubObjects(github, caches, { spansUpTo: async () => [], keepSpan: async () => {} });
}

export interface Changes {
  action: PullRequestAction;
  /** The version with the digest `approved`, if it could be found. */
  earlier: PullRequestAction | null;
}

const pullReply = z.object({
  pullRequest: z.object({
    baseRefName: z.string(),
    baseRef: z.object({ target: oidOf }).nullable(),
    timelineItems: nodes(z.object({ beforeCommit: oidOf.nullish() })),
  }),
});

const PULL = `pullRequest(number: $number) {
  baseRefName baseRef { target { oid } }
  timelineItems(last: ${MAX_EARLIER}, itemTypes: [HEAD_REF_FORCE_PUSHED_EVENT]) {
    nodes { ... on HeadRefForcePushedEvent { beforeCommit { oid } } }
  }
}`;

/** What a pull request proposes at `head`, from trees that hash to their ids. */
export async function readChanges(
  github: RepositoryConnection,
  { number, head, appId, approved }: { number: number; head: Oid; appId: number; approved: string | null },
): Promise<Changes> {
  const [{ pullRequest: pull }, stacked] = await Promise.all([
    github.query(PULL, { "number: Int!": number }, pullReply),
    readStackBranch(github, number),
  ]);
  const base = stacked ?? pull.baseRefName;
  const tip = stacked ? (await resolveRef(github, `refs/heads/${base}`))[0]?.commit : pull.baseRef?.target;
  if (!tip) throw new UserError("Its base branch no longer exists.");
  const read = async (commit: Oid): Promise<{ action: PullRequestAction; commits: Oid[] }> => {
    const range = await readComparison(github, tip, commit);
    const { changes } = await readDifference(objectsOf(github), range);
    return { action: pullRequestAction(base, changes), commits: idsIn(range) };
  };
  const { action, commits } = await read(head);
  if (!approved || approved === digest(action)) return { action, earlier: null };

  const search = async (candidates: Oid[]): Promise<PullRequestAction | null> => {
    const commit = await findShowing(github, appId, candidates.slice(-MAX_EARLIER), approved);
    const earlier = commit && (await unless(UNREADABLE, read(commit)))?.action;
    return earlier && digest(earlier) === approved ? earlier : null;
  };
  const replaced = pull.timelineItems.flatMap(({ beforeCommit }) => beforeCommit ?? []);
  let earlier = (await search(commits)) ?? (await search(replaced));
  for (const old of replaced.slice(-MAX_REPLACED_BRANCHES).reverse()) {
    earlier ??= await search(idsIn(await unless(UNREADABLE, readComparison(github, tip, old))));
  }
  return { action, earlier };
}

function idsIn(range: Comparison | null): Oid[] {
  return range?.commits.map(({ id }) => id) ?? [];
}

const suites = z.object({
  checkSuites: nodes(
    z.object({ checkRuns: nodes(z.object({ externalId: z.string().nullable() })).nullable() }),
  ).nullish(),
});

/** The last of these commits at which the App has shown a digest. It is only a hint. */
async function findShowing(
  github: RepositoryConnection,
  appId: number,
  commits: Oid[],
  sought: string,
): Promise<Oid | undefined> {
  if (commits.length === 0) return undefined;
  const fields = `{ ... on Commit { checkSuites(first: 2, filterBy: { appId: ${appId} }) {
    nodes { checkRuns(last: 50, filterBy: { checkType: ALL }) { nodes { externalId } } }
  } } }`;
  const found = await queryObjects(github, commits, fields, suites);
  return commits.findLast((_, at) =>
    found[at]?.checkSuites?.some(({ checkRuns }) =>
      checkRuns?.some(({ externalId }) => externalId?.startsWith(sought)),
    ),
  );
}
