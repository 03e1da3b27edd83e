import type { Repository, World } from "../world.ts";
import { nodeId } from "./node-id.ts";
import { apiUrl, sshUrl, webUrl } from "./urls.ts";
import { userPayload } from "./user-payload.ts";

const PLAIN_LINKS =
  "contributors deployments downloads events forks hooks languages merges stargazers subscribers subscription tags teams";

const LINKS = Object.entries({
  ...Object.fromEntries(PLAIN_LINKS.split(" ").map((name) => [name, name])),
  archive: "{archive_format}{/ref}",
  assignees: "assignees{/user}",
  blobs: "git/blobs{/sha}",
  branches: "branches{/branch}",
  collaborators: "collaborators{/collaborator}",
  comments: "comments{/number}",
  commits: "commits{/sha}",
  compare: "compare/{base}...{head}",
  contents: "contents/{+path}",
  git_commits: "git/commits{/sha}",
  git_refs: "git/refs{/sha}",
  git_tags: "git/tags{/sha}",
  issue_comment: "issues/comments{/number}",
  issue_events: "issues/events{/number}",
  issues: "issues{/number}",
  keys: "keys{/key_id}",
  labels: "labels{/name}",
  milestones: "milestones{/number}",
  notifications: "notifications{?since,all,participating}",
  pulls: "pulls{/number}",
  releases: "releases{/id}",
  statuses: "statuses/{sha}",
  trees: "git/trees{/sha}",
});

export function repositoryPayload(world: World, repo: Repository): object {
  const { record, fullName } = repo;
  const { host } = new URL(world.web);
  const open = world.store.issues.of(record.id).filter((issue) => issue.state === "open").length;
  return {
    id: record.id,
    node_id: nodeId("Repository", record.id),
    name: record.name,
    full_name: fullName,
    owner: userPayload(world, record.owner),
    private: record.private,
    visibility: record.private ? "private" : "public",
    default_branch: record.defaultBranch,
    url: apiUrl(world, repo),
    html_url: webUrl(world, repo),
    clone_url: webUrl(world, repo, ".git"),
    git_url: `git://${host}/${fullName}.git`,
    ssh_url: sshUrl(world, repo),
    svn_url: webUrl(world, repo),
    ...Object.fromEntries(LINKS.map(([name, path]) => [`${name}_url`, apiUrl(world, repo, `/${path}`)])),
    created_at: record.createdAt,
    updated_at: record.createdAt,
    pushed_at: world.store.activity.of(record.id).at(-1)?.timestamp ?? record.createdAt,
    description: null,
    homepage: null,
    language: null,
    license: null,
    mirror_url: null,
    topics: [],
    fork: record.parent !== undefined,
    archived: record.archived ?? false,
    disabled: false,
    has_issues: true,
    has_projects: false,
    has_downloads: false,
    has_wiki: false,
    has_pages: false,
    has_discussions: false,
    size: 0,
    forks: 0,
    forks_count: 0,
    watchers: 0,
    watchers_count: 0,
    stargazers_count: 0,
    open_issues: open,
    open_issues_count: open,
  };
}
