import type { Account } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { nodeId } from "../payloads/node-id.ts";
import { threadUrl } from "../payloads/urls.ts";
import { authorAssociation } from "../payloads/user-payload.ts";
import {
  type CommentRecord,
  type IssueRecord,
  REACTIONS,
  type ReactionRecord,
  type ReviewRecord,
} from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { actorNode, userNode } from "./actor-node.ts";
import { unlessForbidden } from "./allow-list.ts";
import { connection, type PageArguments } from "./connection.ts";
import { commitNode } from "./git-nodes.ts";

export function writtenFields(
  world: World,
  repo: Repository,
  type: string,
  record: IssueRecord | CommentRecord | ReviewRecord,
): object {
  return {
    __typename: type,
    id: nodeId(type, record.id),
    databaseId: record.id,
    fullDatabaseId: String(record.id),
    body: record.body ?? "",
    author: actorNode(record.author),
    authorAssociation: () => authorAssociation(repo, record.author),
    viewerDidAuthor: (_: unknown, viewer: Caller) => viewer.account.id === record.author.id,
    reactionGroups: () => reactionGroups(world, nodeId(type, record.id)),
    includesCreatedEdit: record.edit !== undefined,
    createdAt: record.createdAt,
    updatedAt: record.updatedAt,
    lastEditedAt: record.edit?.at,
    editor: record.edit && actorNode(record.edit.by),
  };
}

export function commentNode(world: World, repo: Repository, issue: IssueRecord, comment: CommentRecord): object {
  return {
    ...writtenFields(world, repo, "IssueComment", comment),
    isMinimized: false,
    author: authorOf(world, comment.author),
    url: `${threadUrl(world, repo, issue)}#issuecomment-${comment.id}`,
    reactions: reactionsOf(world, nodeId("IssueComment", comment.id)),
  };
}

export function reviewNode(world: World, repo: Repository, pull: IssueRecord, review: ReviewRecord): object {
  return {
    ...writtenFields(world, repo, "PullRequestReview", review),
    author: authorOf(world, review.author),
    url: `${threadUrl(world, repo, pull)}#pullrequestreview-${review.id}`,
    state: review.state,
    commit: () => commitNode(world, repo, review.commit),
    submittedAt: review.createdAt,
    reactions: reactionsOf(world, nodeId("PullRequestReview", review.id)),
  };
}

export function reactionNode({ id, content, user }: ReactionRecord): object {
  return {
    id: nodeId("Reaction", id),
    content: Object.entries(REACTIONS).find(([, rest]) => rest === content)?.[0],
    user: userNode(user),
  };
}

function authorOf(world: World, author: Account): (args: unknown, viewer: Caller) => object {
  return (_, viewer) => unlessForbidden(world, viewer, author.login, actorNode(author));
}

function reactionGroups(world: World, subject: string): object[] {
  const reactions = world.store.reactions.of(subject);
  return Object.entries(REACTIONS).map(([content, rest]) => {
    const same = reactions.filter((reaction) => reaction.content === rest);
    return { content, users: (page: PageArguments) => connection(world, page, same, ({ user }) => userNode(user)) };
  });
}

function reactionsOf(world: World, subject: string): (page: PageArguments) => object {
  return (page) => connection(world, page, world.store.reactions.of(subject), reactionNode);
}
