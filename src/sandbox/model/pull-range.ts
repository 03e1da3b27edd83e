import { diffFiles, diffPaths, type FileDiff } from "../git/diff-files.ts";
import { divergence, mergeBase } from "../git/history.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";

// These go by the recorded base commit, which is as stale here as on GitHub.

export async function pullCommits({ git }: Repository, pull: PullRecord): Promise<string[]> {
  return (await divergence(git, pull.base.sha, pull.head.sha)).ahead;
}

export async function pullFiles(repo: Repository, pull: PullRecord): Promise<FileDiff[]> {
  return diffFiles(repo.git, await forkPoint(repo, pull), pull.head.sha);
}

export async function pullPaths(repo: Repository, pull: PullRecord, most: number): Promise<string[] | null> {
  return diffPaths(repo.git, await forkPoint(repo, pull), pull.head.sha, most);
}

export async function pullDiff(repo: Repository, pull: PullRecord): Promise<Buffer> {
  return (await repo.git.run(["diff-tree", "-p", "-M", await forkPoint(repo, pull), pull.head.sha])).stdout;
}

/** Its commits as e-mails, for `git am`. */
export async function pullPatch({ git }: Repository, { base, head }: PullRecord): Promise<Buffer> {
  return (await git.run(["format-patch", "--stdout", "--no-signature", `${base.sha}..${head.sha}`])).stdout;
}

async function forkPoint({ git }: Repository, { base, head }: PullRecord): Promise<string> {
  return (await mergeBase(git, base.sha, head.sha)) ?? base.sha;
}
