import { diffFiles, diffPaths, type FileDiff } from "../git/diff-files.ts";
import { divergence, mergeBase } from "../git/history.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";

// These go by the recorded base commit, which is as stale here as on GitHub.

export async function pullCommits({ git }: Repository, pull: PullRecord): Promise<string[]> {
  return (await divergence(git, pull.base.sha, pull.head.sha)).ahead;
}

export async function pullFiles({ git }: Repository, { base, head }: PullRecord): Promise<FileDiff[]> {
  return diffFiles(git, (await mergeBase(git, base.sha, head.sha)) ?? base.sha, head.sha);
}

export async function pullPaths(
  { git }: Repository,
  { base, head }: PullRecord,
  most: number,
): Promise<string[] | null> {
  return diffPaths(git, (await mergeBase(git, base.sha, head.sha)) ?? base.sha, head.sha, most);
}
