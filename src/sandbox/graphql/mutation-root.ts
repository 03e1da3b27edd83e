import type { Caller } from "../caller.ts";
import { HttpError, invalid } from "../http-error.ts";
import { addReaction } from "../model/add-reaction.ts";
import { createComment, editComment } from "../model/comments.ts";
import { requireScope } from "../model/installations.ts";
import { mergeAlone } from "../model/merge-pull.ts";
import { openPull } from "../model/open-pull.ts";
import { addReview, type NewReview } from "../model/reviews.ts";
import { setDraft } from "../model/set-draft.ts";
import { landingBranchOf } from "../model/stacks.ts";
import { openIssue } from "../model/threads.ts";
import { updateBranch } from "../model/update-branch.ts";
import { type ThreadUpdate, updateThread } from "../model/update-thread.ts";
import { parseNodeId } from "../payloads/node-id.ts";
import { dequeue, enqueue } from "../queue/merge-queue.ts";
import { findEntry, queueMethodOf } from "../queue/queue-entries.ts";
import { isPull, type MergeMethod, type PullRecord, REACTIONS } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { commentNode, reactionNode, reviewNode } from "./comment-nodes.ts";
import { type FoundNode, findNode } from "./find-node.ts";
import { resolved } from "./query-error.ts";
import { queueEntryNode } from "./queue-nodes.ts";
import { threadNode } from "./thread-node.ts";

type Text = { title?: string | null; body?: string | null };
type NewText = Text & { title: string };
type NewPull = NewText & { repositoryId: string; baseRefName: string; headRefName: string; draft?: boolean };
type Merge = Partial<Record<"mergeMethod" | "expectedHeadOid" | "commitHeadline" | "commitBody", string | null>>;
type Input<Fields> = { input: Fields & { clientMutationId?: string } };

export function mutationRoot(world: World, viewer: Caller): object {
  const actor = viewer.account;

  function target<T>(id: string, pick: (found: FoundNode) => T | undefined): T {
    const found = findNode(world, viewer, id);
    if (found?.repo) requireScope(found.repo, viewer);
    return resolved(found && pick(found), `a node with the global id of '${id}'`);
  }

  const pullOf = (id: string): { repo: Repository; pull: PullRecord } =>
    target(id, ({ repo, thread }) => (repo && thread && isPull(thread) ? { repo, pull: thread } : undefined));

  const repositoryOf = (id: string): Repository =>
    target(id, ({ repo }) => (parseNodeId(id).type === "Repository" ? repo : undefined));

  /** A mutation that does something to a pull request, and answers with it. */
  const onPull =
    <Fields>(act: (repo: Repository, pull: PullRecord, input: Fields) => Promise<unknown>) =>
    async ({ input }: Input<Fields & { pullRequestId: string }>): Promise<object> => {
      const { repo, pull } = pullOf(input.pullRequestId);
      await act(repo, pull, input);
      return { ...input, pullRequest: threadNode(world, repo, pull) };
    };

  async function updateIssue(id: string, input: object, update: ThreadUpdate): Promise<object> {
    const { repo, thread } = target(id, ({ repo, thread }) =>
      repo && thread && !isPull(thread) ? { repo, thread } : undefined,
    );
    await updateThread(world, repo, actor, thread, update);
    return { ...input, issue: threadNode(world, repo, thread) };
  }

  return {
    createIssue: async ({ input }: Input<NewText & { repositoryId: string }>) => {
      const repo = repositoryOf(input.repositoryId);
      return { ...input, issue: threadNode(world, repo, await openIssue(world, repo, viewer, titled(input))) };
    },
    updateIssue: ({ input }: Input<Text & { id: string }>) => updateIssue(input.id, input, edited(input)),
    closeIssue: ({ input }: Input<{ issueId: string; stateReason?: string | null }>) =>
      updateIssue(input.issueId, input, { state: "closed", state_reason: input.stateReason?.toLowerCase() }),
    reopenIssue: ({ input }: Input<{ issueId: string }>) => updateIssue(input.issueId, input, { state: "open" }),

    createPullRequest: async ({ input }: Input<NewPull>) => {
      const repo = repositoryOf(input.repositoryId);
      const fields = { ...titled(input), head: input.headRefName, base: input.baseRefName };
      return { ...input, pullRequest: threadNode(world, repo, await openPull(world, repo, viewer, fields)) };
    },
    updatePullRequest: onPull((repo, pull, input: Text & { baseRefName?: string | null }) =>
      updateThread(world, repo, actor, pull, { ...edited(input), base: input.baseRefName ?? undefined }),
    ),
    updatePullRequestBranch: onPull((repo, pull, input: Merge) =>
      updateBranch(world, repo, actor, pull, input.expectedHeadOid ?? undefined),
    ),
    closePullRequest: onPull((repo, pull) => updateThread(world, repo, actor, pull, { state: "closed" })),
    reopenPullRequest: onPull((repo, pull) => updateThread(world, repo, actor, pull, { state: "open" })),
    convertPullRequestToDraft: onPull((repo, pull) => setDraft(world, repo, actor, pull, true)),
    markPullRequestReadyForReview: onPull((repo, pull) => setDraft(world, repo, actor, pull, false)),

    addPullRequestReview: async ({
      input,
    }: Input<NewReview & { pullRequestId: string; commitOID?: string | null }>) => {
      const { repo, pull } = pullOf(input.pullRequestId);
      const review = await addReview(world, repo, actor, pull, { ...input, commit: input.commitOID });
      return { ...input, pullRequestReview: reviewNode(world, repo, pull, review) };
    },

    mergePullRequest: onPull((repo, pull, input: Merge) =>
      mergeAlone(world, repo, actor, pull, {
        merge_method: input.mergeMethod?.toLowerCase() as MergeMethod | undefined,
        sha: input.expectedHeadOid ?? undefined,
        commit_title: input.commitHeadline ?? undefined,
        commit_message: input.commitBody ?? undefined,
      }),
    ),

    // This is how gh joins a merge queue. Nothing here waits to merge later.
    enablePullRequestAutoMerge: onPull((repo, pull, input: Merge) => {
      if (queueMethodOf(world, repo, landingBranchOf(world, repo, pull)))
        return enqueue(world, repo, actor, pull, input.expectedHeadOid);
      throw new HttpError(422, "Auto merge is not allowed for this repository");
    }),

    addComment: ({ input }: Input<{ subjectId: string; body: string }>) => {
      const { repo, thread } = target(input.subjectId, ({ repo, thread }) => repo && thread && { repo, thread });
      const node = commentNode(world, repo, thread, createComment(world, repo, viewer, thread, input.body));
      return { ...input, subject: threadNode(world, repo, thread), commentEdge: { node } };
    },

    updateIssueComment: ({ input }: Input<{ id: string; body: string }>) => {
      const { repo, record, issue } = target(input.id, ({ repo, comment }) => repo && comment && { repo, ...comment });
      editComment(world, repo, actor, record, input.body);
      return { ...input, issueComment: commentNode(world, repo, issue, record) };
    },

    addReaction: ({ input }: Input<{ subjectId: string; content: keyof typeof REACTIONS }>) => {
      const subject = target(input.subjectId, ({ node }) => ("reactions" in node ? node : undefined));
      const { reaction } = addReaction(world, actor, input.subjectId, REACTIONS[input.content]);
      return { ...input, subject, reaction: reactionNode(reaction) };
    },

    enqueuePullRequest: async ({ input }: Input<{ pullRequestId: string; expectedHeadOid?: string | null }>) => {
      const { repo, pull } = pullOf(input.pullRequestId);
      await enqueue(world, repo, actor, pull, input.expectedHeadOid);
      const entry = findEntry(world, repo, pull.number);
      return { ...input, mergeQueueEntry: entry && queueEntryNode(world, repo, entry) };
    },

    dequeuePullRequest: async ({ input }: Input<{ id: string }>) => {
      const { repo, pull } = pullOf(input.id);
      return { ...input, mergeQueueEntry: queueEntryNode(world, repo, await dequeue(world, repo, actor, pull)) };
    },
  };
}

function titled<T extends Text>(text: T): T {
  if (text.title === "") throw invalid("Issue", "title", "Title can't be blank");
  return text;
}

function edited(text: Text): ThreadUpdate {
  return { title: titled(text).title ?? undefined, body: text.body };
}
