import type { Account } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { found, invalid } from "../http-error.ts";
import { commentPayload } from "../payloads/comment-payload.ts";
import { issuePayload } from "../payloads/issue-payload.ts";
import type { CommentRecord, IssueRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";
import { requireThreadRole } from "./permissions.ts";
import { addEvent, checkBodyLength } from "./threads.ts";

export function createComment(
  world: World,
  repo: Repository,
  caller: Caller,
  issue: IssueRecord,
  body: string,
): CommentRecord {
  checkBody(world, body);
  const now = world.timestamp();
  const { account: author, app } = caller;
  const comment = world.store.comments.add({ issue: issue.id, author, app, body, createdAt: now, updatedAt: now });
  announceComment(world, repo, author, comment, { action: "created" });
  return comment;
}

export function editComment(
  world: World,
  repo: Repository,
  actor: Account,
  comment: CommentRecord,
  body: string,
): void {
  requireThreadRole(repo, actor, "write", comment.author);
  checkBody(world, body);
  if (body === comment.body) return;
  const changes = { body: { from: comment.body } };
  const now = world.timestamp();
  world.store.comments.update(comment, { body, updatedAt: now, edit: { at: now, by: actor } });
  announceComment(world, repo, actor, comment, { action: "edited", changes });
}

export function deleteComment(world: World, repo: Repository, actor: Account, comment: CommentRecord): void {
  requireThreadRole(repo, actor, "write", comment.author);
  world.store.comments.remove(comment);
  addEvent(world, found(world.store.issues.get(comment.issue)), actor, "comment_deleted");
  announceComment(world, repo, actor, comment, { action: "deleted" });
}

function checkBody(world: World, body: string): void {
  if (body.trim() === "") throw invalid("IssueComment", "body", "Body cannot be blank");
  checkBodyLength(world, "IssueComment", body);
}

function announceComment(
  world: World,
  repo: Repository,
  sender: Account,
  comment: CommentRecord,
  details: object,
): void {
  const issue = found(world.store.issues.get(comment.issue));
  world.store.issues.update(issue, { updatedAt: world.timestamp() });
  emit(world, repo, sender, "issue_comment", {
    ...details,
    issue: issuePayload(world, repo, issue),
    comment: commentPayload(
      world,
      repo,
      issue,
      world.quirks.commentWebhookNamesApp ? comment : { ...comment, app: undefined },
    ),
  });
}
