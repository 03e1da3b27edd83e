import { USERS } from "../accounts.ts";
import type { Caller } from "../caller.ts";
import { requireScope } from "../model/installations.ts";
import { requireThreadRole, roleOf } from "../model/permissions.ts";
import type { Repository, World } from "../world.ts";
import { actorNode } from "./actor-node.ts";
import { connection, type PageArguments } from "./connection.ts";

export interface CollaboratorArguments extends PageArguments {
  login?: string | null;
}

/** The people who were given a role. Unlike REST's permission route, this knows nothing of bots or of strangers. */
export function collaboratorConnection(
  world: World,
  repo: Repository,
  viewer: Caller,
  args: CollaboratorArguments,
): object {
  requireScope(repo, viewer);
  requireThreadRole(repo, viewer.account, "write");
  const users = USERS.filter(({ type, login }) => type === "User" && login in repo.record.roles).filter(
    ({ login }) => login === (args.login?.toLowerCase() ?? login),
  );
  return connection(world, args, users, actorNode, (user) => ({ permission: roleOf(repo, user).toUpperCase() }));
}
