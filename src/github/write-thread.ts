import { z } from "zod";
import type { Reply, RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";

const written = z.object({ id: z.number() });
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

/** By GraphQL, because REST cannot react to a review. Reacting twice, or to something deleted, does nothing. */
export async function react(github: RepositoryConnection, nodeId: string): Promise<void> {
  const mutation =
    "mutation($id: ID!) { addReaction(input: { subjectId: $id, content: THUMBS_UP }) { clientMutationId } }";
  await unless([404], github.graphql(mutation, { id: nodeId }, z.object({})));
}
