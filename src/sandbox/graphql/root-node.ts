import { type Account, accountById } from "../accounts.ts";
import { addReaction } from "../model/add-reaction.ts";
import { findRepository, repositoryById } from "../model/repositories.ts";
import { parseNodeId } from "../payloads/node-id.ts";
import { REACTIONS } from "../store/records.ts";
import type { World } from "../world.ts";
import { actorNode } from "./actor-node.ts";
import { commentNode, reactionNode, reviewNode } from "./comment-nodes.ts";
import { resolved } from "./query-error.ts";
import { repositoryNode } from "./repository-node.ts";
import { threadNode } from "./thread-node.ts";

interface ReactionInput {
  subjectId: string;
  content: keyof typeof REACTIONS;
  clientMutationId?: string;
}

export function rootNode(world: World, viewer: Account): object {
  return {
    repository: ({ owner, name }: { owner: string; name: string }) =>
      repositoryNode(
        world,
        resolved(findRepository(world, owner, name), `a Repository with the name '${owner}/${name}'`),
      ),
    node: ({ id }: { id: string }) => resolved(findNode(world, id), `a node with the global id of '${id}'`),
    addReaction: ({ input: { subjectId, content, clientMutationId } }: { input: ReactionInput }) => {
      const node = findNode(world, subjectId);
      const subject = resolved(
        node && "reactions" in node ? node : undefined,
        `a node with the global id of '${subjectId}'`,
      );
      const { reaction } = addReaction(world, viewer, subjectId, REACTIONS[content]);
      return { clientMutationId, subject, reaction: reactionNode(reaction) };
    },
  };
}

function findNode(world: World, globalId: string): object | undefined {
  const { type, key } = parseNodeId(globalId);
  const id = Number(key);
  if (type === "User" || type === "Bot") {
    const account = accountById(id);
    return account && actorNode(account);
  }
  if (type === "Repository") {
    const repo = repositoryById(world, id);
    return repo && repositoryNode(world, repo);
  }
  const comment = type === "IssueComment" ? world.store.comments.get(id) : undefined;
  const review = type === "PullRequestReview" ? world.store.reviews.get(id) : undefined;
  const issueId = type === "Issue" || type === "PullRequest" ? id : (comment ?? review)?.issue;
  const issue = issueId === undefined ? undefined : world.store.issues.get(issueId);
  const repo = issue && repositoryById(world, issue.repository);
  if (!issue || !repo) return undefined;
  if (comment) return commentNode(world, repo, issue, comment);
  return review ? reviewNode(world, repo, issue, review) : threadNode(world, repo, issue);
}
