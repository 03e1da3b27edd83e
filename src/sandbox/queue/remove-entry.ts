import type { Account } from "../accounts.ts";
import { found } from "../http-error.ts";
import { addEvent, announce, findPull } from "../model/threads.ts";
import type { QueueEntryRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { destroyGroup } from "./merge-groups.ts";

export type RemovalReason = "MANUAL" | "MERGE" | "ALREADY_MERGED" | "MERGE_CONFLICT" | "CI_FAILURE" | "QUEUE_CLEARED";

/** Takes an entry out, and leaves the groups behind it for `rebuildQueues`. */
export async function removeEntry(
  world: World,
  repo: Repository,
  actor: Account,
  entry: QueueEntryRecord,
  reason: RemovalReason,
): Promise<void> {
  const pull = found(findPull(world, repo, entry.number));
  world.store.queueEntries.remove(entry);
  addEvent(world, pull, actor, "removed_from_merge_queue");
  await announce(world, repo, actor, pull, { action: "dequeued", reason });
  await destroyGroup(world, repo, entry, reason === "MERGE" ? "merged" : "dequeued");
}
