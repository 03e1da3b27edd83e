import type { Caller } from "../caller.ts";
import { addReaction } from "../model/add-reaction.ts";
import { createComment, editComment } from "../model/comments.ts";
import { requireScope } from "../model/installations.ts";
import { setDraft } from "../model/set-draft.ts";
import { dequeue, enqueue } from "../queue/merge-queue.ts";
import { findEntry } from "../queue/queue-entries.ts";
import { isPull, type PullRecord, REACTIONS } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { commentNode, reactionNode } from "./comment-nodes.ts";
import { type FoundNode, findNode } from "./find-node.ts";
import { resolved } from "./query-error.ts";
import { queueEntryNode } from "./queue-nodes.ts";
import { threadNode } from "./thread-node.ts";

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

  async function changeDraft({ input }: Input<{ pullRequestId: string }>, draft: boolean): Promise<object> {
    const { repo, pull } = pullOf(input.pullRequestId);
    await setDraft(world, repo, actor, pull, draft);
    return { ...input, pullRequest: threadNode(world, repo, pull) };
  }

  return {
    convertPullRequestToDraft: (args: Input<{ pullRequestId: string }>) => changeDraft(args, true),
    markPullRequestReadyForReview: (args: Input<{ pullRequestId: string }>) => changeDraft(args, false),

    addComment: ({ input }: Input<{ subjectId: string; body: string }>) => {
      const { repo, thread } = target(input.subjectId, ({ repo, thread }) => repo && thread && { repo, thread });
      createComment(world, repo, viewer, thread, input.body);
      return { ...input, subject: threadNode(world, repo, thread) };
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
