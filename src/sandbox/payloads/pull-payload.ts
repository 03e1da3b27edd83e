import { pullCommits, pullFiles } from "../model/pull-range.ts";
import { headRepositoryOf } from "../model/repositories.ts";
import { landingBranchOf, stackOf } from "../model/stacks.ts";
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
  const side = (holder: Repository, branch: PullRecord["head"]): object => ({
    label: `${holder.record.owner.login}:${branch.ref}`,
    ...branch,
    user: userPayload(world, holder.record.owner),
    repo: repositoryPayload(world, holder),
  });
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
    head: side(headRepositoryOf(world, pull), pull.head),
    base: side(repo, pull.base),
    stack: stackPayload(world, repo, pull),
    draft: pull.draft,
    merged_at: pull.merge ? pull.closedAt : null,
    merge_commit_sha: pull.merge?.sha ?? null,
    auto_merge: null,
    requested_reviewers: [],
    requested_teams: [],
  };
}

export function stackPayload(world: World, repo: Repository, pull: PullRecord): object | undefined {
  const stack = stackOf(world, pull);
  if (!stack) return undefined;
  const ref = landingBranchOf(world, repo, pull);
  return {
    id: stack.id,
    number: stack.number,
    size: stack.pulls.length,
    position: stack.pulls.indexOf(pull.number) + 1,
    base: { ref, sha: repo.git.branch(ref) ?? pull.base.sha },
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
