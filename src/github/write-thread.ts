import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Reply, RepositoryConnection } from "./connection.ts";
import { timestamp } from "./shapes.ts";

const written = z.object({ id: z.number(), node_id: z.string() });
export type Written = Reply<z.output<typeof written>>;

export function createComment(github: RepositoryConnection, number: number, body: string): Promise<Written> {
  return github.send(
    "POST /repos/{owner}/{repo}/issues/{issue_number}/comments",
    { issue_number: number, body },
    written,
  );
}

/** Null if the comment was deleted. */
export function updateComment(github: RepositoryConnection, id: number, body: string): Promise<Written | null> {
  const route = "PATCH /repos/{owner}/{repo}/issues/comments/{comment_id}";
  return unless([404], github.send(route, { comment_id: id, body }, written));
}

/** Edits a comment and then adds others, in one request. Gives the time of the edit, or null if its comment was deleted. */
export async function updateAndAdd(
  github: RepositoryConnection,
  edit: { id: string; body: string },
  additions: { subjectId: string; body: string }[],
): Promise<number | null> {
  const mutation = `mutation($edit: UpdateIssueCommentInput! ${additions.map((_, at) => `$a${at}: AddCommentInput!`).join(" ")}) {
    edit: updateIssueComment(input: $edit) { issueComment { updatedAt } }
    ${additions.map((_, at) => `a${at}: addComment(input: $a${at}) { clientMutationId }`).join("\n")}
  }`;
  const variables = { edit, ...Object.fromEntries(additions.map((input, at) => [`a${at}`, input])) };
  const schema = z.object({ edit: z.object({ issueComment: z.object({ updatedAt: timestamp }) }) });
  return (await unless([404], github.graphql(mutation, variables, schema)))?.edit.issueComment.updatedAt ?? null;
}

/** By GraphQL, because REST cannot react to a review. Reacting twice, or to something deleted, does nothing. */
export async function react(github: RepositoryConnection, nodeId: string): Promise<void> {
  const mutation =
    "mutation($id: ID!) { addReaction(input: { subjectId: $id, content: THUMBS_UP }) { clientMutationId } }";
  await unless([404], github.graphql(mutation, { id: nodeId }, z.object({})));
}
