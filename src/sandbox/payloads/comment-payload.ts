import type { CommentRecord, IssueRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { appPayload } from "./app-payload.ts";
import { nodeId } from "./node-id.ts";
import { reactionRollup } from "./reaction-payload.ts";
import { apiUrl, threadUrl } from "./urls.ts";
import { authorAssociation, userPayload } from "./user-payload.ts";

export function commentPayload(world: World, repo: Repository, issue: IssueRecord, comment: CommentRecord): object {
  const url = apiUrl(world, repo, `/issues/comments/${comment.id}`);
  const node = nodeId("IssueComment", comment.id);
  return {
    id: comment.id,
    node_id: node,
    url,
    html_url: `${threadUrl(world, repo, issue)}#issuecomment-${comment.id}`,
    issue_url: apiUrl(world, repo, `/issues/${issue.number}`),
    body: comment.body,
    user: userPayload(world, comment.author),
    author_association: authorAssociation(repo, comment.author),
    performed_via_github_app: comment.app ? appPayload(world, comment.app) : null,
    reactions: reactionRollup(world, node, url),
    created_at: comment.createdAt,
    updated_at: comment.updatedAt,
  };
}
