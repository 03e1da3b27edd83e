import type { Caller } from "../caller.ts";
import { canSee } from "../model/installations.ts";
import { findRepository } from "../model/repositories.ts";
import type { World } from "../world.ts";
import { userNode } from "./actor-node.ts";
import { unlessForbidden } from "./allow-list.ts";
import { findNode } from "./find-node.ts";
import { resolved } from "./query-error.ts";
import { repositoryNode } from "./repository-node.ts";

export function queryRoot(world: World, viewer: Caller): object {
  return {
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = findRepository(world, owner, name);
      const visible = repo && canSee(repo, viewer) ? repo : undefined;
      const shown = resolved(visible, `a Repository with the name '${owner}/${name}'`);
      return unlessForbidden(world, viewer, shown.fullName, repositoryNode(world, shown));
    },
    viewer: () => userNode(viewer.account),
    node: ({ id }: { id: string }) =>
      resolved(findNode(world, viewer, id), `a node with the global id of '${id}'`).node,
  };
}
