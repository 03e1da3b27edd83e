import { QUEUE_BOT } from "../accounts.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { writeFiles } from "../git/write-files.ts";
import { found } from "../http-error.ts";
import { emit } from "../model/emit.ts";
import { moveRef } from "../model/move-ref.ts";
import { QUEUE_PREFIX } from "../model/permissions.ts";
import { findPull } from "../model/threads.ts";
import { writeLanding } from "../model/write-landing.ts";
import { simpleCommitPayload } from "../payloads/commit-payload.ts";
import type { MergeGroup, QueueEntryRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { queueMethodOf } from "./queue-entries.ts";

/** Puts the entry's pull request on top of `base`, on a branch of its own. On a conflict the entry gets no group. */
export async function buildGroup(world: World, repo: Repository, entry: QueueEntryRecord, base: string): Promise<void> {
  const { git, record } = repo;
  const landing = { onto: base, method: found(queueMethodOf(world, repo, entry.branch)), actor: entry.enqueuer };
  const landed = await writeLanding(world, repo, found(findPull(world, repo, entry.number)), landing);
  if (!landed) return;
  const commit = await git.commit(landed);
  // Under a clock that stands still, a group built again would get its old id, and with it its old checks.
  const seconds = Math.max(commit.committer.seconds, (record.lastGroupAt ?? 0) + 1);
  world.store.repositories.update(record, { lastGroupAt: seconds });
  const tree = await writeFiles(git, commit.tree, Object.entries(entry.extraFiles ?? {}));
  const head = git.writeCommit({ ...commit, tree, committer: { ...commit.committer, seconds } });
  const group = { ref: `refs/heads/${QUEUE_PREFIX}${entry.branch}/pr-${entry.number}-${base}`, base, head };
  await moveRef(world, repo, QUEUE_BOT, group.ref, head);
  world.store.queueEntries.update(entry, { group });
  const merge_group = await groupPayload(repo, entry.branch, group);
  emit(world, repo, entry.enqueuer, "merge_group", { action: "checks_requested", merge_group });
}

export async function destroyGroup(
  world: World,
  repo: Repository,
  entry: QueueEntryRecord,
  reason: "merged" | "invalidated" | "dequeued",
): Promise<void> {
  const { group } = entry;
  if (!group) return;
  if (world.store.queueEntries.get(entry.id)) world.store.queueEntries.update(entry, { group: undefined });
  await moveRef(world, repo, QUEUE_BOT, group.ref, NO_COMMIT);
  const merge_group = await groupPayload(repo, entry.branch, group);
  emit(world, repo, QUEUE_BOT, "merge_group", { action: "destroyed", reason, merge_group });
}

async function groupPayload({ git }: Repository, branch: string, { ref, base, head }: MergeGroup): Promise<object> {
  const head_commit = simpleCommitPayload(await git.commit(head));
  return { head_ref: ref, head_sha: head, base_ref: `refs/heads/${branch}`, base_sha: base, head_commit };
}
