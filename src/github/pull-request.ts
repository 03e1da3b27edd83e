import { z } from "zod";
import { UNREADABLE, unless } from "../core/errors.ts";
import { type Account, Oid } from "../core/ids.ts";
import { NO_ID } from "../core/policy/agents.ts";
import type { PolicySource } from "../core/policy/in-force.ts";
import { DISMISSALS, dismissals, type Posts, postsField, postsPage, withDismissals, withinLimit } from "./comments.ts";
import { COMPARISON_HINT, comparisonHint, type ListedCommits, readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { isTooMuch, type Rider, resolveRef } from "./objects.ts";
import { REF_RULES, requiredChecks } from "./protection.ts";
import { MAX_HINTS } from "./read-ahead.ts";
import { BRANCH, branch, POLICY_SOURCE, policySource } from "./repository.ts";
import { ACTOR, graphqlAccount, maybeOid, nodes, PAGE_INFO, page, text, timestamp } from "./shapes.ts";

const moment = z.object({ id: z.string(), createdAt: timestamp, actor: graphqlAccount });
type Moment = z.output<typeof moment>;

/** A pull request as GitHub has it now. */
export interface LivePullRequest extends PolicySource, Posts {
  number: number;
  nodeId: string;
  url: string;
  repositoryUrl: string;
  state: "OPEN" | "CLOSED" | "MERGED";
  createdAt: number;
  author: Account | null;
  /** The branch that it lands on. For a layer of a stack that is the stack's base, so its changes include those below it. */
  base: string;
  /** The base branch's tip, resolved now: the pull request's own `base.sha` is stale. Null if the branch is gone. */
  baseTip: Oid | null;
  head: Oid;
  headBranch: string;
  /** `owner/name`, or null if the fork is gone. */
  headRepository: string | null;
  body: string;
  /** By the repository's settings, or as the method of the base's merge queue, which is a setting of its own. */
  rebaseMergeAllowed: boolean;
  mergeCommitAllowed: boolean;
  /** `layer` is one of a stack that lands elsewhere than on its own base. */
  stack: "lowest" | "layer" | null;
  merge: { by: Account | null; commit: Oid | null };
  lastReopened: Moment | null;
  lastRetargeted: Moment | null;
  /** When its head was last force-pushed. */
  forcedAt?: number;
  /** Other open pull requests with the same head. */
  siblings: { number: number; base: string }[];
  /** The commit of its merge group, while it is in a queue. */
  group: Oid | null;
  draft: boolean;
  /** What the head has and the base's tip lacks, if that came with the rest. */
  listed: ListedCommits | null;
  /** Some of the paths that GitHub says it changes, if those were asked for and given. They are only a hint. */
  paths: string[] | null;
  /** The checks that the base requires, where that is known. */
  required: z.output<typeof requiredChecks>;
}

const lastEvent = (type: string, itemType: string): string =>
  `timelineItems(last: 1, itemTypes: [${itemType}]) { nodes { ... on ${type} { id createdAt actor { ${ACTOR} } } } }`;

const FIELDS = `
  url rebaseMergeAllowed mergeCommitAllowed ${POLICY_SOURCE.fields}
  pullRequest(number: $number) {
    id url state isDraft body createdAt author { ${ACTOR} }
    baseRefName baseRef { ${BRANCH} } extras: baseRef { ${COMPARISON_HINT} ${REF_RULES} } headRefName headRefOid headRepository { nameWithOwner }
    mergeQueue { configuration { mergeMethod } } mergeQueueEntry { headCommit { oid } }
    hintFiles: files(first: ${MAX_HINTS}) @include(if: $withPaths) { nodes { path } }
    mergedBy { ${ACTOR} } mergeCommit { oid }
    reopened: ${lastEvent("ReopenedEvent", "REOPENED_EVENT")}
    retargeted: ${lastEvent("BaseRefChangedEvent", "BASE_REF_CHANGED_EVENT")}
    forced: ${lastEvent("HeadRefForcePushedEvent", "HEAD_REF_FORCE_PUSHED_EVENT")}
    commits(last: 1) { nodes { commit {
      associatedPullRequests(first: 100) { nodes { number url state baseRefName headRefOid } }
    } } }
    ${postsField("comment")}
    ${postsField("review")}
    ${DISMISSALS}
  }`;

const state = z.enum(["OPEN", "CLOSED", "MERGED"]);
const associated = z.object({ number: z.number(), url: z.string(), state, baseRefName: z.string(), headRefOid: Oid });

const schema = z.looseObject({
  url: z.url(),
  rebaseMergeAllowed: z.boolean(),
  mergeCommitAllowed: z.boolean(),
  ...POLICY_SOURCE.shape,
  defaultBranchRef: branch,
  pullRequest: z.object({
    id: z.string(),
    url: z.url(),
    state,
    body: text,
    createdAt: timestamp,
    author: graphqlAccount,
    baseRefName: z.string(),
    isDraft: z.boolean(),
    baseRef: branch.nullable(),
    extras: z.looseObject({ hintComparison: comparisonHint }).nullable(),
    headRefName: z.string(),
    headRefOid: Oid,
    headRepository: z.object({ nameWithOwner: z.string() }).nullable(),
    mergeQueue: z.object({ configuration: z.object({ mergeMethod: z.string().nullable() }).nullable() }).nullable(),
    mergeQueueEntry: z.object({ headCommit: maybeOid }).nullable(),
    hintFiles: nodes(z.object({ path: z.string() }))
      .nullish()
      .catch(null),
    mergedBy: graphqlAccount,
    mergeCommit: maybeOid,
    reopened: nodes(moment),
    retargeted: nodes(moment),
    forced: nodes(moment),
    commits: nodes(z.object({ commit: z.object({ associatedPullRequests: nodes(associated).nullable() }) })),
    comments: postsPage("comment"),
    reviews: postsPage("review"),
    dismissals,
  }),
});

/** What a query for a pull request can bring along to say where its head differs. */
export interface Hints {
  paths?: boolean;
  rider?: Rider;
}

/**
 * `likelyHead` is the head that the caller expects. Even a pull request into the default branch can be a layer of a
 * stack, but that is rare, so it is asked only if the caller has cause to think that it `mayLeave` that branch.
 * GitHub has to make a diff to list the paths, so a query with hints that is too much for it is sent again without.
 */
export async function readPullRequest(
  github: RepositoryConnection,
  number: number,
  likelyHead: Oid | null,
  mayLeave: (defaultBranch: string) => boolean,
  hints: Hints = {},
): Promise<LivePullRequest> {
  const variables = { "number: Int!": number, "head: String!": likelyHead ?? `refs/pull/${number}/head` };
  const ask = async ({ paths = false, rider }: Hints): Promise<z.output<typeof schema>> => {
    const all = { ...variables, ...rider?.variables, "withPaths: Boolean!": paths };
    const reply = await github.query(`${FIELDS} ${rider?.fields ?? ""}`, all, schema, POLICY_SOURCE.roots);
    rider?.take(reply);
    return reply;
  };
  const { pullRequest: pull, ...repository } = await ask(hints).catch((error: unknown) =>
    (hints.paths || hints.rider) && isTooMuch(error) ? ask({}) : Promise.reject(error),
  );
  const siblings = (pull.commits[0]?.commit.associatedPullRequests ?? []).filter(
    (other) =>
      other.number !== number &&
      other.state === "OPEN" &&
      other.headRefOid === pull.headRefOid &&
      other.url.startsWith(`${repository.url}/`),
  );
  const defaultBranch = repository.defaultBranchRef.name;
  const mayBeStacked = pull.state === "OPEN" && (pull.baseRefName !== defaultBranch || mayLeave(defaultBranch));
  const name = mayBeStacked ? await readStackBranch(github, number) : null;
  const stacked = name === null ? null : { name, tip: (await resolveRef(github, `refs/heads/${name}`))[0]?.commit };
  const hinted = stacked ? null : pull.extras?.hintComparison;
  const queued = pull.mergeQueue?.configuration?.mergeMethod;
  const [comments, reviews] = [withinLimit(pull.comments, "comment"), withinLimit(pull.reviews, "review")];
  return {
    draft: pull.isDraft,
    listed: hinted?.head.id === pull.headRefOid && hinted.base.id === pull.baseRef?.tip ? hinted : null,
    paths: pull.hintFiles?.map(({ path }) => path) ?? null,
    required: stacked ? null : (requiredChecks.safeParse(pull.extras).data ?? null),
    number,
    nodeId: pull.id,
    url: pull.url,
    repositoryUrl: repository.url,
    state: pull.state,
    createdAt: pull.createdAt,
    author: pull.author,
    base: stacked?.name ?? pull.baseRefName,
    baseTip: (stacked ?? pull.baseRef)?.tip ?? null,
    group: pull.mergeQueueEntry?.headCommit ?? null,
    head: pull.headRefOid,
    headBranch: pull.headRefName,
    headRepository: pull.headRepository?.nameWithOwner ?? null,
    body: pull.body,
    ...(policySource(repository) as PolicySource),
    rebaseMergeAllowed: repository.rebaseMergeAllowed || queued === "REBASE",
    mergeCommitAllowed: repository.mergeCommitAllowed || queued === "MERGE",
    stack: stacked && (stacked.name === pull.baseRefName ? "lowest" : "layer"),
    merge: { by: pull.mergedBy, commit: pull.mergeCommit },
    lastReopened: pull.reopened[0] ?? null,
    lastRetargeted: pull.retargeted[0] ?? null,
    forcedAt: pull.forced[0]?.createdAt,
    siblings: siblings.map((other) => ({ number: other.number, base: other.baseRefName })),
    posts: [...comments.posts, ...withDismissals(reviews.posts, pull.dismissals, Date.now())],
    older: comments.older,
    olderReviews: reviews.older,
  };
}

const PULL = "GET /repos/{owner}/{repo}/pulls/{pull_number}";
const PULLS = "GET /repos/{owner}/{repo}/pulls";

/** Whether GitHub could rebase this head without a conflict. Null while it has not worked that out. */
export async function readRebaseable(github: RepositoryConnection, number: number, head: Oid): Promise<boolean | null> {
  const schema = z.object({ head: z.object({ sha: Oid }), rebaseable: z.boolean().nullish() });
  const pull = await github.rest(PULL, { pull_number: number }, schema);
  return pull.head.sha === head ? (pull.rebaseable ?? null) : null;
}

const MAX_LAYER_PAGES = 10;

/** The open layers of stacks that target this branch. */
export async function readLayersOn(github: RepositoryConnection, branch: string): Promise<number[]> {
  const schema = z.array(z.object({ number: z.number(), stack: z.object({}).nullish() }));
  const pulls = await github.list(PULLS, { state: "open", base: branch }, schema, MAX_LAYER_PAGES);
  return pulls.filter(({ stack }) => stack).map(({ number }) => number);
}

/**
 * The branch that a pull request's stack lands on, or null if it is in none. By REST, because asking a GitHub Enterprise
 * Server that has no stacks for the GraphQL field would be an error.
 */
export async function readStackBranch(github: RepositoryConnection, number: number): Promise<string | null> {
  const schema = z.object({ stack: z.object({ base: z.object({ ref: z.string() }) }).nullish() });
  return (await github.rest(PULL, { pull_number: number }, schema)).stack?.base.ref ?? null;
}

/** Who last put a pull request in a stack. Ask it only of one that is in a stack: elsewhere the event may be unknown. */
export async function readStacker(github: RepositoryConnection, number: number): Promise<Account | null> {
  const { pullRequest } = await github.query(
    `pullRequest(number: $number) { timelineItems(last: 1, itemTypes: [ADDED_TO_STACK_EVENT]) {
      nodes { ... on AddedToStackEvent { actor { ${ACTOR} } } }
    } }`,
    { "number: Int!": number },
    z.object({ pullRequest: z.object({ timelineItems: nodes(z.object({ actor: graphqlAccount })) }) }),
  );
  return pullRequest.timelineItems[0]?.actor ?? null;
}

/** The bot of the app that opened a pull request, if one did. Only its issue says so. */
export async function readOpeningApp(github: RepositoryConnection, number: number): Promise<Account | null> {
  const route = "GET /repos/{owner}/{repo}/issues/{issue_number}";
  const opener = z.object({ id: z.number(), slug: z.string().optional() });
  const schema = z.object({ performed_via_github_app: opener.nullish() });
  const { performed_via_github_app: app } = await github.rest(route, { issue_number: number }, schema);
  return app ? { id: NO_ID, login: app.slug ? `${app.slug}[bot]` : `app ${app.id}`, bot: true } : null;
}

/** The heads at which this pull request's branch had been merged into its base before it was opened. */
export async function readMergedHeads(github: RepositoryConnection, pull: LivePullRequest): Promise<Oid[]> {
  const head = `${pull.headRepository?.split("/")[0]}:${pull.headBranch}`;
  const closed = z.object({ number: z.number(), merged_at: timestamp.nullable(), head: z.object({ sha: Oid }) });
  return (await github.list(PULLS, { state: "closed", base: pull.base, head, per_page: 10 }, z.array(closed), 1))
    .filter(({ number, merged_at: at }) => number !== pull.number && at !== null && at <= pull.createdAt)
    .map(({ head }) => head.sha);
}

const sha = z.object({ sha: Oid });
const listedPull = z.object({
  number: z.number(),
  state: z.enum(["open", "closed"]),
  updated_at: timestamp,
  merged_at: timestamp.nullable(),
  base: sha.extend({ ref: z.string() }),
  head: sha.extend({ repo: z.object({ id: z.number() }).nullable() }),
});
export type ListedPull = z.output<typeof listedPull>;

/** The pull requests that were opened, closed, pushed to or commented on from `since` on. */
export function readPullsSince(github: RepositoryConnection, since: number): Promise<ListedPull[]> {
  const parameters = { state: "all", sort: "updated", direction: "desc" };
  return github.list(PULLS, parameters, z.array(listedPull), (one) => one.updated_at >= since);
}

/** Each commit that a fork's pull request has, or had before a force push. The fork itself may be private or gone. */
export async function readCommitsEverProposed(github: RepositoryConnection, pull: ListedPull): Promise<Oid[]> {
  const { number, base, head } = pull;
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
