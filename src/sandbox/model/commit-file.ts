import { type Account, WEB_FLOW } from "../accounts.ts";
import type { Commit } from "../git/commit.ts";
import { writeFiles } from "../git/write-files.ts";
import { HttpError } from "../http-error.ts";
import { refusesPush } from "../rules/push-rules.ts";
import type { Repository, World } from "../world.ts";
import { moveRef } from "./move-ref.ts";
import { requireRole } from "./permissions.ts";
import { signatureOf } from "./signature-of.ts";

export interface FileCommit {
  branch: string;
  /** None for the first commit of a repository. */
  parent: Commit | undefined;
  path: string;
  content: Buffer | string;
  message: string;
}

/** Commits one file and moves the branch to it. The caller holds the repository's lock. */
export async function commitFile(world: World, repo: Repository, actor: Account, file: FileCommit): Promise<Commit> {
  requireRole(repo, actor, "write");
  if (refusesPush(world, repo, actor, `refs/heads/${file.branch}`)) {
    throw new HttpError(409, `${file.branch} is protected. Open a pull request.`);
  }
  const names = file.path.split("/");
  requireWellFormed(file.path);
  for (let depth = 1; file.parent && depth < names.length; depth++) {
    const folder = await repo.git.entryAt(file.parent.tree, names.slice(0, depth).join("/"));
    if (folder && folder.type !== "tree") throw new HttpError(422, "The path goes through a file.");
  }
  const oid = repo.git.writeCommit({
    tree: await writeFiles(repo.git, file.parent?.tree, [[file.path, file.content]]),
    parents: file.parent ? [file.parent.oid] : [],
    author: signatureOf(world, actor),
    committer: signatureOf(world, WEB_FLOW),
    message: file.message,
  });
  await moveRef(world, repo, actor, `refs/heads/${file.branch}`, oid);
  return repo.git.commit(oid);
}

export function requireWellFormed(path: string): void {
  if (path.split("/").some((name) => /^(\.{0,2}|\.git)$|\0/i.test(name))) {
    throw new HttpError(422, "The path is malformed.");
  }
}
