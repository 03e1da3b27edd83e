import { ORGANIZATION, OTHER_ORGANIZATION, USERS } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { canSee } from "../model/installations.ts";
import { findRepository } from "../model/repositories.ts";
import type { World } from "../world.ts";
import { userNode } from "./actor-node.ts";
import { unlessForbidden } from "./allow-list.ts";
import { connection, type PageArguments } from "./connection.ts";
import { findNode } from "./find-node.ts";
import { resolved } from "./query-error.ts";
import { repositoryNode } from "./repository-node.ts";
import { searchConnection } from "./thread-lists.ts";

export function queryRoot(world: World, viewer: Caller): object {
  return {
    repository: ({ owner, name }: { owner: string; name: string }) => {
      const repo = findRepository(world, owner, name);
      const visible = repo && canSee(repo, viewer) ? repo : undefined;
      const shown = resolved(visible, `a Repository with the name '${owner}/${name}'`);
      return unlessForbidden(world, viewer, shown.fullName, repositoryNode(world, shown));
    },
    repositoryOwner: ({ login }: { login: string }) => {
      const owner = [ORGANIZATION, OTHER_ORGANIZATION, ...USERS].find(
        (account) => account.type !== "Bot" && account.login === login.toLowerCase(),
      );
      const owned = [...world.repositories.values()].filter(
        (repo) => repo.record.owner.id === owner?.id && canSee(repo, viewer),
      );
      const repositories = (page: PageArguments & { isArchived?: boolean | null }): object =>
        connection(
          world,
          page,
          owned.filter(({ record }) => page.isArchived !== !record.archived),
          (repo) => unlessForbidden(world, viewer, repo.fullName, repositoryNode(world, repo)),
        );
      return owner && { ...userNode(owner), repositories };
    },
    search: (args: PageArguments & { query: string }) => searchConnection(world, viewer, args),
    viewer: () => userNode(viewer.account),
    node: ({ id }: { id: string }) =>
      resolved(findNode(world, viewer, id), `a node with the global id of '${id}'`).node,
  };
}
