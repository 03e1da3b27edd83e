import { found } from "../http-error.ts";
import { findPull } from "../model/threads.ts";
import { nodeId } from "../payloads/node-id.ts";
import { entriesOf, entryState, queueMethodOf } from "../queue/queue-entries.ts";
import type { QueueEntryRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { actorNode } from "./actor-node.ts";
import { connection, type PageArguments } from "./connection.ts";
import { commitNode } from "./git-nodes.ts";
import { threadNode } from "./thread-node.ts";

export function queueNode(world: World, repo: Repository, branch: string): object | undefined {
  const method = queueMethodOf(world, repo, branch);
  if (!method) return undefined;
  return {
    id: nodeId("MergeQueue", `${repo.record.id}:${branch}`),
    configuration: { mergeMethod: method.toUpperCase() },
    entries: (page: PageArguments) =>
      connection(world, page, entriesOf(world, repo, branch), (entry) => queueEntryNode(world, repo, entry)),
  };
}

export function queueEntryNode(world: World, repo: Repository, entry: QueueEntryRecord): object {
  const { group } = entry;
  return {
    id: nodeId("MergeQueueEntry", entry.id),
    position: entriesOf(world, repo, entry.branch).filter(({ id }) => id < entry.id).length + 1,
    state: entryState(world, repo, entry),
    enqueuedAt: entry.enqueuedAt,
    enqueuer: actorNode(entry.enqueuer),
    baseCommit: () => group && commitNode(world, repo, group.base),
    headCommit: () => group && commitNode(world, repo, group.head),
    pullRequest: () => threadNode(world, repo, found(findPull(world, repo, entry.number))),
  };
}
