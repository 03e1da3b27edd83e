import type { PullRecord, ReviewRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { nodeId } from "./node-id.ts";
import { apiUrl, threadUrl } from "./urls.ts";
import { authorAssociation, userPayload } from "./user-payload.ts";

export function reviewPayload(world: World, repo: Repository, pull: PullRecord, review: ReviewRecord): object {
  const html = `${threadUrl(world, repo, pull)}#pullrequestreview-${review.id}`;
  const pullUrl = apiUrl(world, repo, `/pulls/${pull.number}`);
  return {
    id: review.id,
    node_id: nodeId("PullRequestReview", review.id),
    user: userPayload(world, review.author),
    author_association: authorAssociation(repo, review.author),
    body: review.body,
    state: review.state,
    commit_id: review.commit,
    submitted_at: review.createdAt,
    html_url: html,
    pull_request_url: pullUrl,
    _links: { html: { href: html }, pull_request: { href: pullUrl } },
  };
}
