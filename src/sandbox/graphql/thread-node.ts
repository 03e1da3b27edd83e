import type { Caller } from "../caller.ts";
import type { FileDiff } from "../git/diff-files.ts";
import { found } from "../http-error.ts";
import { canSee } from "../model/installations.ts";
import { pullCommits, pullFiles, pullPaths } from "../model/pull-range.ts";
import { headRepositoryOf } from "../model/repositories.ts";
import { landingBranchOf } from "../model/stacks.ts";
import { issuesClosedBy, threadState } from "../model/threads.ts";
import { LABEL_COLOR } from "../payloads/issue-payload.ts";
import { nodeId } from "../payloads/node-id.ts";
import { threadUrl } from "../payloads/urls.ts";
import { findEntry } from "../queue/queue-entries.ts";
import { reviewDecision } from "../rules/merge-rules.ts";
import { type MergeState, mergeState } from "../rules/merge-state.ts";
import { type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { ABSENT_FIELDS } from "./absent-features.ts";
import { actorNode } from "./actor-node.ts";
import { unlessForbidden } from "./allow-list.ts";
import { commentNode, reviewNode, writtenFields } from "./comment-nodes.ts";
import { connection, type PageArguments } from "./connection.ts";
import { commitNode, refNode } from "./git-nodes.ts";
import { queueEntryNode, queueNode } from "./queue-nodes.ts";
import { repositoryNode } from "./repository-node.ts";
import { stackFields } from "./stack-fields.ts";

const MERGEABLE: Partial<Record<MergeState, string>> = { unknown: "UNKNOWN", dirty: "CONFLICTING" };

const EVENT_TYPES: Record<string, string> = {
  closed: "ClosedEvent",
  reopened: "ReopenedEvent",
  renamed: "RenamedTitleEvent",
  merged: "MergedEvent",
  base_ref_changed: "BaseRefChangedEvent",
  head_ref_force_pushed: "HeadRefForcePushedEvent",
  review_dismissed: "ReviewDismissedEvent",
  added_to_stack: "AddedToStackEvent",
};

export function threadNode(world: World, repo: Repository, issue: IssueRecord): object {
  return {
    ...ABSENT_FIELDS,
    ...writtenFields(world, repo, isPull(issue) ? "PullRequest" : "Issue", issue),
    number: issue.number,
    url: threadUrl(world, repo, issue),
    title: issue.title,
    state: threadState(issue).toUpperCase(),
    stateReason: issue.stateReason?.toUpperCase(),
    closed: issue.state === "closed",
    closedAt: issue.closedAt,
    // Newest first, and `diff` is the whole text.
    userContentEdits: (page: PageArguments) =>
      connection(world, page, (issue.revisions ?? []).toReversed(), ({ at, body }) => ({ editedAt: at, diff: body })),
    repository: () => repositoryNode(world, repo),
    labels: (page: PageArguments) =>
      connection(
        world,
        page,
        issue.labels.map(({ id, name }) => ({ node: { id: nodeId("Label", id), name, color: LABEL_COLOR } })),
        ({ node }) => node,
      ),
    comments: (page: PageArguments) =>
      connection(world, page, world.store.comments.of(issue.id), (comment) => commentNode(world, repo, issue, comment)),
    timelineItems: (args: PageArguments & { itemTypes?: string[] | null }) => timeline(world, repo, issue, args),
    ...(isPull(issue) && pullFields(world, repo, { ...issue })),
  };
}

function pullFields(world: World, repo: Repository, pull: PullRecord): object {
  const { head, base, merge } = pull;
  const source = headRepositoryOf(world, pull);
  const queue = queueNode(world, repo, landingBranchOf(world, repo, pull));
  const entry = findEntry(world, repo, pull.number);
  const headRef = refNode(world, source, `refs/heads/${head.ref}`);
  let diff: Promise<Map<string, FileDiff>> | undefined;
  // Counting lines is slow, so it waits until a query asks for more than the paths.
  const diffs = (): Promise<Map<string, FileDiff>> => {
    diff ??= pullFiles(repo, pull).then((files) => new Map(files.map((file) => [file.path, file])));
    return diff;
  };
  const total = async (kind: "additions" | "deletions"): Promise<number> =>
    [...(await diffs()).values()].reduce((sum, file) => sum + file[kind], 0);
  return {
    ...stackFields(world, repo, pull),
    isMergeQueueEnabled: queue !== undefined,
    isInMergeQueue: entry !== undefined,
    mergeQueue: queue,
    mergeQueueEntry: () => entry && queueEntryNode(world, repo, entry),
    isDraft: pull.draft,
    isCrossRepository: source !== repo,
    baseRefName: base.ref,
    baseRefOid: base.sha,
    baseRef: refNode(world, repo, `refs/heads/${base.ref}`),
    headRefName: head.ref,
    headRefOid: head.sha,
    headRef: (_: unknown, viewer: Caller) => (canSee(source, viewer) ? headRef : undefined),
    headRepository: (_: unknown, viewer: Caller) =>
      canSee(source, viewer)
        ? unlessForbidden(world, viewer, source.fullName, repositoryNode(world, source))
        : undefined,
    headRepositoryOwner: () => actorNode(source.record.owner),
    maintainerCanModify: false,
    additions: () => total("additions"),
    deletions: () => total("deletions"),
    changedFiles: async () => (await diffs()).size,
    mergeable: async () => MERGEABLE[await mergeState(world, repo, pull)] ?? "MERGEABLE",
    mergeStateStatus: async () => (await mergeState(world, repo, pull)).toUpperCase(),
    reviewDecision: () => reviewDecision(world, repo, pull),
    closingIssuesReferences: (page: PageArguments) => {
      const issues = issuesClosedBy(world, repo, pull, base.ref).sort((a, b) => a.id - b.id);
      return connection(world, page, issues, (issue) => threadNode(world, repo, issue));
    },
    merged: merge !== undefined,
    mergedAt: merge && pull.closedAt,
    mergedBy: merge && actorNode(merge.by),
    mergeCommit: () => merge && commitNode(world, repo, merge.sha),
    commits: async (page: PageArguments) =>
      connection(world, page, await pullCommits(repo, pull), (oid) => ({ commit: () => commitNode(world, repo, oid) })),
    files: async (page: PageArguments) => {
      const paths = await pullPaths(repo, pull, world.limits.pullFiles);
      // GitHub gives null, and no error, for a diff that it will not make.
      return (
        paths && connection(world, page, paths, (path) => fileNode(path, async () => found((await diffs()).get(path))))
      );
    },
    reviews: (page: PageArguments) =>
      connection(world, page, world.store.reviews.of(pull.id), (review) => reviewNode(world, repo, pull, review)),
    latestReviews: (page: PageArguments) => {
      const latest = new Map(world.store.reviews.of(pull.id).map((review) => [review.author.id, review]));
      const reviews = [...latest.values()].sort((a, b) => a.id - b.id);
      return connection(world, page, reviews, (review) => reviewNode(world, repo, pull, review));
    },
  };
}

function fileNode(path: string, diff: () => Promise<FileDiff>): object {
  return {
    path,
    additions: async () => (await diff()).additions,
    deletions: async () => (await diff()).deletions,
    changeType: async () => (await diff()).status.replace("removed", "deleted").toUpperCase(),
  };
}

function timeline(
  world: World,
  repo: Repository,
  issue: IssueRecord,
  args: PageArguments & { itemTypes?: string[] | null },
): object {
  const all = world.store.events.of(issue.id);
  const wanted = args.itemTypes?.map((type) => type.replaceAll("_", ""));
  const events = all.filter(({ event }) => {
    const type = EVENT_TYPES[event];
    return type && (wanted?.includes(type.toUpperCase()) ?? true);
  });
  const page = connection(world, args, events, ({ id, event, createdAt, actor, before, dismissal }) => ({
    __typename: EVENT_TYPES[event],
    id: nodeId("Event", id),
    createdAt,
    actor: actorNode(actor),
    beforeCommit: () => before && commitNode(world, repo, before),
    previousReviewState: dismissal?.state,
    review: () => dismissal && reviewNode(world, repo, issue, found(world.store.reviews.get(dismissal.review))),
  }));
  // On GitHub this count ignores `itemTypes`.
  return { ...page, totalCount: all.length + world.store.comments.of(issue.id).length };
}
