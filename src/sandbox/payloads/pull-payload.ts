import { ORGANIZATION } from "../accounts.ts";
import { pullCommits, pullFiles } from "../model/pull-range.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { threadPayload } from "./issue-payload.ts";
import { repositoryPayload } from "./repository-payload.ts";
import { apiUrl, threadUrl } from "./urls.ts";
import { userPayload } from "./user-payload.ts";

export function pullPayload(world: World, repo: Repository, pull: PullRecord): object {
  const url = apiUrl(world, repo, `/pulls/${pull.number}`);
  const links = {
    self: url,
    html: threadUrl(world, repo, pull),
    issue: apiUrl(world, repo, `/issues/${pull.number}`),
    comments: apiUrl(world, repo, `/issues/${pull.number}/comments`),
    review_comments: `${url}/comments`,
    review_comment: apiUrl(world, repo, "/pulls/comments{/number}"),
    commits: `${url}/commits`,
    statuses: apiUrl(world, repo, `/statuses/${pull.head.sha}`),
  };
  const owner = { user: userPayload(world, ORGANIZATION), repo: repositoryPayload(world, repo) };
  return {
    ...threadPayload(world, repo, pull),
    url,
    diff_url: `${links.html}.diff`,
    patch_url: `${links.html}.patch`,
    issue_url: links.issue,
    commits_url: links.commits,
    review_comments_url: links.review_comments,
    review_comment_url: links.review_comment,
    statuses_url: links.statuses,
    _links: Object.fromEntries(Object.entries(links).map(([name, href]) => [name, { href }])),
    head: { label: `${ORGANIZATION.login}:${pull.head.ref}`, ...pull.head, ...owner },
    base: { label: `${ORGANIZATION.login}:${pull.base.ref}`, ...pull.base, ...owner },
    draft: pull.draft,
    merged_at: pull.merge ? pull.closedAt : null,
    merge_commit_sha: pull.merge?.sha ?? null,
    auto_merge: null,
    requested_reviewers: [],
    requested_teams: [],
  };
}

/** Mergeability is left unknown, as it is in GitHub's webhooks. */
export async function fullPullPayload(world: World, repo: Repository, pull: PullRecord): Promise<object> {
  const snapshot = {
    ...pullPayload(world, repo, pull),
    merged: pull.merge !== undefined,
    merged_by: pull.merge ? userPayload(world, pull.merge.by) : null,
    mergeable: null,
    rebaseable: null,
    mergeable_state: "unknown",
    maintainer_can_modify: false,
    comments: world.store.comments.of(pull.id).length,
    review_comments: 0,
  };
  const [commits, files] = await Promise.all([pullCommits(repo, pull), pullFiles(repo, pull)]);
  return {
    ...snapshot,
    commits: commits.length,
    changed_files: files.length,
    additions: files.reduce((sum, file) => sum + file.additions, 0),
    deletions: files.reduce((sum, file) => sum + file.deletions, 0),
  };
}
