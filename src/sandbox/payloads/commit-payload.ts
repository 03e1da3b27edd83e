import { accountByEmail } from "../accounts.ts";
import type { Commit, Signature } from "../git/commit.ts";
import type { FileDiff } from "../git/diff-files.ts";
import { timestamp } from "../timestamp.ts";
import type { Repository, World } from "../world.ts";
import { nodeId } from "./node-id.ts";
import { apiUrl, encodePath, webUrl } from "./urls.ts";
import { userPayload } from "./user-payload.ts";

export function commitPayload(world: World, repo: Repository, commit: Commit): object {
  const account = ({ email }: Signature): object | null => {
    const known = accountByEmail(email);
    return known ? userPayload(world, known) : null;
  };
  const link = commitLink(world, repo, "/commits", commit.oid);
  return {
    ...link,
    node_id: nodeId("Commit", `${repo.record.id}:${commit.oid}`),
    comments_url: `${link.url}/comments`,
    commit: { ...commitContent(world, repo, commit), comment_count: 0 },
    author: account(commit.author),
    committer: account(commit.committer),
    parents: commit.parents.map((parent) => commitLink(world, repo, "/commits", parent)),
  };
}

export function commitPayloads(world: World, repo: Repository, oids: string[]): Promise<object[]> {
  return Promise.all(oids.map(async (oid) => commitPayload(world, repo, await repo.git.commit(oid))));
}

export function gitCommitPayload(world: World, repo: Repository, commit: Commit): object {
  return {
    ...commitLink(world, repo, "/git/commits", commit.oid),
    node_id: nodeId("Commit", `${repo.record.id}:${commit.oid}`),
    ...commitContent(world, repo, commit),
    parents: commit.parents.map((parent) => commitLink(world, repo, "/git/commits", parent)),
  };
}

export function simpleCommitPayload(commit: Commit): object {
  const person = ({ name, email }: Signature): object => ({ name, email });
  return {
    id: commit.oid,
    tree_id: commit.tree,
    message: commit.message,
    timestamp: timestamp(commit.committer.seconds * 1000),
    author: person(commit.author),
    committer: person(commit.committer),
  };
}

export function fileDiffPayload(world: World, repo: Repository, head: string, file: FileDiff): object {
  const path = encodePath(file.path);
  return {
    sha: file.status === "removed" ? file.before.oid : file.after.oid,
    filename: file.path,
    previous_filename: file.previousPath,
    status: file.status,
    additions: file.additions,
    deletions: file.deletions,
    changes: file.additions + file.deletions,
    blob_url: webUrl(world, repo, `/blob/${head}/${path}`),
    raw_url: webUrl(world, repo, `/raw/${head}/${path}`),
    contents_url: apiUrl(world, repo, `/contents/${path}?ref=${head}`),
  };
}

function commitLink(
  world: World,
  repo: Repository,
  route: string,
  sha: string,
): Record<"sha" | "url" | "html_url", string> {
  return { sha, url: apiUrl(world, repo, `${route}/${sha}`), html_url: webUrl(world, repo, `/commit/${sha}`) };
}

function commitContent(world: World, repo: Repository, commit: Commit): object {
  const person = ({ name, email, seconds }: Signature): object => ({ name, email, date: timestamp(seconds * 1000) });
  return {
    url: apiUrl(world, repo, `/git/commits/${commit.oid}`),
    author: person(commit.author),
    committer: person(commit.committer),
    message: commit.message,
    tree: { sha: commit.tree, url: apiUrl(world, repo, `/git/trees/${commit.tree}`) },
    verification: { verified: false, reason: "unsigned", signature: null, payload: null, verified_at: null },
  };
}
