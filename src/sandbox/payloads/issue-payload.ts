import { type IssueRecord, isPull, type LabelRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { appPayload } from "./app-payload.ts";
import { nodeId } from "./node-id.ts";
import { reactionRollup } from "./reaction-payload.ts";
import { apiUrl, threadUrl } from "./urls.ts";
import { authorAssociation, userPayload } from "./user-payload.ts";

export const LABEL_COLOR = "ededed";

export function threadNodeId(issue: IssueRecord): string {
  return nodeId(isPull(issue) ? "PullRequest" : "Issue", issue.id);
}

/** The fields that a pull request has in common with its issue. */
export function threadPayload(world: World, repo: Repository, issue: IssueRecord): object {
  return {
    id: issue.id,
    node_id: threadNodeId(issue),
    number: issue.number,
    title: issue.title,
    body: issue.body,
    state: issue.state,
    user: userPayload(world, issue.author),
    author_association: authorAssociation(repo, issue.author),
    labels: issue.labels.map((label) => labelPayload(world, repo, label)),
    html_url: threadUrl(world, repo, issue),
    comments_url: apiUrl(world, repo, `/issues/${issue.number}/comments`),
    created_at: issue.createdAt,
    updated_at: issue.updatedAt,
    closed_at: issue.closedAt,
    locked: false,
    active_lock_reason: null,
    assignee: null,
    assignees: [],
    milestone: null,
  };
}

export function issuePayload(world: World, repo: Repository, issue: IssueRecord): object {
  const url = apiUrl(world, repo, `/issues/${issue.number}`);
  const html = threadUrl(world, repo, issue);
  return {
    ...threadPayload(world, repo, issue),
    url,
    repository_url: apiUrl(world, repo),
    labels_url: `${url}/labels{/name}`,
    events_url: `${url}/events`,
    timeline_url: `${url}/timeline`,
    state_reason: issue.stateReason,
    comments: world.store.comments.of(issue.id).length,
    reactions: reactionRollup(world, threadNodeId(issue), url),
    performed_via_github_app: issue.app ? appPayload(world, issue.app) : null,
    ...(isPull(issue) && {
      draft: issue.draft,
      pull_request: {
        url: apiUrl(world, repo, `/pulls/${issue.number}`),
        html_url: html,
        diff_url: `${html}.diff`,
        patch_url: `${html}.patch`,
        merged_at: issue.merge ? issue.closedAt : null,
      },
    }),
  };
}

export function labelPayload(world: World, repo: Repository, label: LabelRecord): object {
  return {
    id: label.id,
    node_id: nodeId("Label", label.id),
    url: apiUrl(world, repo, `/labels/${encodeURIComponent(label.name)}`),
    name: label.name,
    color: LABEL_COLOR,
    description: null,
    default: false,
    archived_at: null,
    archived_by: null,
  };
}
