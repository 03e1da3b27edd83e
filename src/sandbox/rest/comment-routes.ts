import { z } from "zod";
import { found, HttpError } from "../http-error.ts";
import { addReaction } from "../model/add-reaction.ts";
import { createComment, deleteComment, editComment } from "../model/comments.ts";
import { commentPayload } from "../payloads/comment-payload.ts";
import { nodeId } from "../payloads/node-id.ts";
import { reactionPayload } from "../payloads/reaction-payload.ts";
import { type CommentRecord, REACTIONS } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { listReply } from "./paginate.ts";

const Comment = z.object({ body: z.string() });
const Reaction = z.object({ content: z.enum(Object.values(REACTIONS)) });

export const commentRoutes: Routes = {
  "GET /repos/:owner/:repo/issues/:number/comments": (call) =>
    listSince(call, call.world.store.comments.of(call.issue.id)),

  "GET /repos/:owner/:repo/issues/comments": (call) => {
    const { comments, issues } = call.world.store;
    return listSince(
      call,
      comments.all().filter(({ issue }) => issues.get(issue)?.repository === call.repo.record.id),
    );
  },

  "POST /repos/:owner/:repo/issues/:number/comments": (call) => {
    const comment = createComment(call.world, call.repo, call.caller, call.issue, call.body(Comment).body);
    return { status: 201, body: render(call, comment) };
  },

  "GET /repos/:owner/:repo/issues/comments/:id": (call) => ({ status: 200, body: render(call, commentOf(call)) }),

  "PATCH /repos/:owner/:repo/issues/comments/:id": (call) => {
    const comment = commentOf(call);
    editComment(call.world, call.repo, call.actor, comment, call.body(Comment).body);
    return { status: 200, body: render(call, comment) };
  },

  "DELETE /repos/:owner/:repo/issues/comments/:id": (call) => {
    deleteComment(call.world, call.repo, call.actor, commentOf(call));
    return { status: 204 };
  },

  "GET /repos/:owner/:repo/issues/comments/:id/reactions": (call) => {
    const content = call.query("content");
    const reactions = call.world.store.reactions.of(subjectOf(call)).filter((r) => !content || r.content === content);
    return listReply(call, reactions, (reaction) => reactionPayload(call.world, reaction));
  },

  "POST /repos/:owner/:repo/issues/comments/:id/reactions": (call) => {
    const { reaction, created } = addReaction(call.world, call.actor, subjectOf(call), call.body(Reaction).content);
    return { status: created ? 201 : 200, body: reactionPayload(call.world, reaction) };
  },

  "DELETE /repos/:owner/:repo/issues/comments/:id/reactions/:reaction": (call) => {
    const { reactions } = call.world.store;
    const reaction = found(reactions.of(subjectOf(call)).find(({ id }) => id === Number(call.param("reaction"))));
    if (reaction.user.id !== call.actor.id) throw new HttpError(403, "Only its author can remove a reaction.");
    reactions.remove(reaction);
    return { status: 204 };
  },
};

function listSince(call: Call, comments: CommentRecord[]): Promise<Reply> {
  const since = Date.parse(call.query("since") ?? "") || 0;
  const recent = comments.filter(({ updatedAt }) => Date.parse(updatedAt) >= since);
  return listReply(call, recent, (comment) => render(call, comment));
}

function commentOf(call: Call): CommentRecord {
  const { comments, issues } = call.world.store;
  const comment = found(comments.get(Number(call.param("id"))));
  return found(issues.get(comment.issue)?.repository === call.repo.record.id ? comment : undefined);
}

function subjectOf(call: Call): string {
  return nodeId("IssueComment", commentOf(call).id);
}

function render({ world, repo }: Call, comment: CommentRecord): object {
  return commentPayload(world, repo, found(world.store.issues.get(comment.issue)), comment);
}
