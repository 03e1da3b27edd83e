import { diffFiles, type FileDiff } from "../git/diff-files.ts";
import { divergence, mergeBase } from "../git/history.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";

// Both go by the recorded base commit, which is as stale here as on GitHub.

export async function pullCommits({ git }: Repository, pull: PullRecord): Promise<string[]> {
  return (await divergence(git, pull.base.sha, pull.head.sha)).ahead;
}

export async function pullFiles({ git }: Repository, { base, head }: PullRecord): Promise<FileDiff[]> {
  return diffFiles(git, (await mergeBase(git, base.sha, head.sha)) ?? base.sha, head.sha);
}
