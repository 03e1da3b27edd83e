import { rmSync, symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { createGitRepository } from "./create-git-repository.ts";
import { GitRepository } from "./git-repository.ts";

/** As on GitHub, a fork has its own refs and shares its parent's objects, so each can read the other's commits. */
export function forkGitRepository(dir: string, parent: GitRepository, branch: string): GitRepository {
  createGitRepository(dir);
  rmSync(join(dir, "objects"), { recursive: true });
  symlinkSync(relative(dir, join(parent.dir, "objects")), join(dir, "objects"), "junction");
  const git = new GitRepository(dir, parent);
  for (const [ref, oid] of parent.refs) {
    if (/^refs\/(heads|tags)\//.test(ref) && !ref.startsWith("refs/heads/gh-readonly-queue/")) git.setRef(ref, oid);
  }
  git.setDefaultBranch(branch);
  return git;
}
