import { accountById } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { canSee } from "../model/installations.ts";
import { repositoryById } from "../model/repositories.ts";
import { parseNodeId } from "../payloads/node-id.ts";
import type { CommentRecord, IssueRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { actorNode } from "./actor-node.ts";
import { commentNode, reviewNode } from "./comment-nodes.ts";
import { repositoryNode } from "./repository-node.ts";
import { threadNode } from "./thread-node.ts";

export interface FoundNode {
  node: object;
  repo?: Repository;
  /** Set if the node is an issue or a pull request. */
  thread?: IssueRecord;
  /** Set if the node is a comment, with the thread that it is in. */
  comment?: { record: CommentRecord; issue: IssueRecord };
}

export function findNode(world: World, viewer: Caller, globalId: string): FoundNode | undefined {
  const { type, key } = parseNodeId(globalId);
  const id = Number(key);
  if (type === "User" || type === "Bot") {
    const account = accountById(id);
    return account && { node: actorNode(account) };
  }
  const comment = type === "IssueComment" ? world.store.comments.get(id) : undefined;
  const review = type === "PullRequestReview" ? world.store.reviews.get(id) : undefined;
  const issue = world.store.issues.get(
    type === "Issue" || type === "PullRequest" ? id : ((comment ?? review)?.issue ?? 0),
  );
  const repo = repositoryById(world, type === "Repository" ? id : (issue?.repository ?? 0));
  if (!repo || !canSee(repo, viewer)) return undefined;
  if (!issue) return { repo, node: repositoryNode(world, repo) };
  if (comment) return { repo, comment: { record: comment, issue }, node: commentNode(world, repo, issue, comment) };
  if (review) return { repo, node: reviewNode(world, repo, issue, review) };
  return { repo, thread: issue, node: threadNode(world, repo, issue) };
}
