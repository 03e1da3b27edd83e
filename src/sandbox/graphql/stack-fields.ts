import { landingBranchOf, layersOf, stackOf } from "../model/stacks.ts";
import { nodeId } from "../payloads/node-id.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { connection, type PageArguments } from "./connection.ts";
import { threadNode } from "./thread-node.ts";

export function stackFields(world: World, repo: Repository, pull: PullRecord): object {
  const record = stackOf(world, pull);
  if (!record) return {};
  const entryNode = (layer: PullRecord): object => ({
    id: nodeId("PullRequestStackEntry", layer.id),
    position: record.pulls.indexOf(layer.number) + 1,
    pullRequest: () => threadNode(world, repo, layer),
    stack,
  });
  const stack = {
    id: nodeId("PullRequestStack", record.id),
    number: record.number,
    size: record.pulls.length,
    baseRefName: landingBranchOf(world, repo, pull),
    entries: (page: PageArguments) => {
      // Ids need not rise from the bottom up, so they cannot be the cursors.
      const layers = layersOf(world, repo, pull).map((layer) => ({ layer }));
      return connection(world, page, layers, ({ layer }) => entryNode(layer));
    },
  };
  return { stack, stackEntry: entryNode(pull) };
}
