import { z } from "zod";
import { Oid } from "../../core/ids.ts";
import { readSigned } from "../../core/signature/statement.ts";
import { type Comment, nativeApproval, withdrawal } from "../../core/thread/command.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { wording } from "../../core/thread/objective.ts";
import { restComment } from "../../github/comments.ts";
import { restAccount, text, timestamp } from "../../github/shapes.ts";
import { linkedIssues } from "../../markdown/linked-issues.ts";
import { isStatusComment } from "../../markdown/markers.ts";
import { parseCommands, parseReview, reasonIn } from "../../markdown/parse-commands.ts";
import { sameButForTicks } from "../../markdown/ticks.ts";
import { type Addressed, action, common, toJob } from "./addressed.ts";

const base = z.object({ ref: z.string() });
const number = z.int().positive();
const edits = z.object({ body: z.object({ from: text }).optional(), base: z.object({}).optional() }).nullish();

/** What happened to a comment or a review, if it holds or held a command. */
function postNotice(
  isNew: boolean,
  post: Omit<Comment, "commands" | "by"> & { by: Comment["by"] | null },
  said: Comment["commands"],
  sender: { id: number },
): ThreadNotice | null {
  const commands = said.filter(({ name }) => name !== "near-miss" || (isNew && !post.by?.bot));
  if (commands.length === 0 || post.by === null) return null;
  const { key, id, nodeId, by, viaApp, unsaid, at, signature } = post;
  return isNew
    ? { kind: "commented", comment: { key, id, nodeId, by, viaApp, unsaid, at, commands, signature } }
    : { kind: "tampered", comment: key, ...(sender.id === by.id && { by }) };
}

/** The events about one pull request or issue, as the notices that they give. */
export const THREAD_READERS = {
  pull_request: z
    .object({
      ...common,
      action,
      sender: restAccount,
      before: Oid.optional(),
      changes: edits,
      after: Oid.optional(),
      pull_request: z.object({
        number,
        updated_at: timestamp,
        body: text,
        merged: z.boolean().nullish(),
        head: z.object({ sha: Oid }),
        base: base.optional(),
        stack: z.object({ base }).nullish(),
      }),
    })
    .transform((event) => {
      const { action, before, after, sender, pull_request: pull } = event;
      const send = (notice: ThreadNotice | null): Addressed[] =>
        toJob(event, { kind: "pull-request", number: pull.number }, notice);
      if (action === "opened") return send({ kind: "opened", head: pull.head.sha });
      if (action === "closed" && pull.merged) return send({ kind: "merged" });
      if (action === "synchronize" && before && after) {
        return send({ kind: "pushed", push: { before, after, by: sender, at: pull.updated_at } });
      }
      if (action === "stacked" && pull.stack?.base.ref !== pull.base?.ref)
        return send({ kind: "redirected", head: pull.head.sha, by: sender });
      const matters =
        ["synchronize", "closed", "reopened", "stacked", "ready_for_review"].includes(action) ||
        event.changes?.base ||
        (event.changes?.body && linkedIssues(pull.body, event.repository.full_name).length > 0);
      return send(matters ? { kind: "changed", head: action === "closed" ? null : pull.head.sha } : null);
    }),

  issue_comment: z
    .object({
      ...common,
      action,
      sender: restAccount,
      changes: edits,
      issue: z.object({ number, pull_request: z.object({}).nullish() }),
      comment: restComment,
    })
    .transform((event) => {
      const { action, issue, comment, sender, changes } = event;
      const send = (notice: ThreadNotice | null): Addressed[] =>
        toJob(event, { kind: issue.pull_request ? "pull-request" : "issue", number: issue.number }, notice);
      const bodies = [comment.body, changes?.body?.from ?? ""];
      if (comment.by?.bot && bodies.some((body) => isStatusComment(body))) {
        return send(sender.id === comment.by.id ? null : { kind: "status-tampered", comment: comment.id });
      }
      const unsaid = comment.app === undefined || undefined;
      const post = {
        ...comment,
        viaApp: comment.app !== null,
        unsaid,
        signature: readSigned(comment.body) ?? undefined,
      };
      return send(postNotice(action === "created", post, bodies.flatMap(parseCommands), sender));
    }),

  issues: z
    .object({
      ...common,
      action,
      changes: z.object({ body: z.object({ from: text }).optional(), title: z.object({}).optional() }).nullish(),
      issue: z.object({ number, title: text, body: text, updated_at: timestamp }),
    })
    .transform((event) => {
      const { action, issue, changes } = event;
      const job = { kind: "issue", number: issue.number } as const;
      const ticked = changes?.body && !changes.title && sameButForTicks(issue.body)(changes.body.from);
      if (action === "edited" && !ticked)
        return toJob(event, job, { kind: "issue-edited", wording: wording(issue), at: issue.updated_at });
      const matters = ["edited", "closed", "reopened", "deleted", "transferred"].includes(action);
      return toJob(event, job, matters ? { kind: "changed", head: null } : null);
    }),

  pull_request_review: z
    .object({
      ...common,
      action,
      sender: restAccount,
      changes: edits,
      pull_request: z.object({ number }),
      review: z.object({
        id: z.int(),
        node_id: z.string(),
        user: restAccount.nullable(),
        body: text,
        state: z.string(),
        commit_id: Oid.nullish(),
        submitted_at: timestamp.nullable(),
      }),
    })
    .transform((event) => {
      const { action, review, changes, sender } = event;
      const { id, node_id: nodeId, user: by, body, submitted_at: at } = review;
      // GitHub also sends `edited` as a review is submitted, with no change to its body.
      const bodies = action === "submitted" ? [body] : changes?.body ? [body, changes.body.from] : [];
      const post = { key: `review/${id}`, id, nodeId, by, viaApp: false, at: at ?? 0 };
      const state = action === "submitted" ? review.state.toLowerCase() : null;
      const send = (notice: ThreadNotice | null): Addressed[] =>
        toJob(event, { kind: "pull-request", ...event.pull_request }, notice);
      const typed = bodies.flatMap(state === "approved" ? parseReview : parseCommands);
      const changed = action === "dismissed" ? ({ kind: "changed", head: null } as const) : null;
      const verdict =
        by &&
        (state === "approved"
          ? nativeApproval({ ...post, by }, review.commit_id ?? null, typed)
          : state === "changes_requested" && withdrawal(id, "changes-requested", by, post.at, reasonIn(body)));
      return [
        ...send(postNotice(action === "submitted", post, typed, sender) ?? changed),
        ...send(verdict ? { kind: "commented", comment: verdict } : null),
      ];
    }),
};
