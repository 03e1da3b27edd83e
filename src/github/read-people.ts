import { z } from "zod";
import { ROLES, type Role } from "../core/approver.ts";
import type { Account } from "../core/ids.ts";
import type { Connection, RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";
import { restAccount } from "./shapes.ts";

const permission = z.object({
  permission: z.enum(ROLES),
  role_name: z.string().optional(),
  user: z.object({ id: z.number() }).nullable(),
});

export async function readRole(github: RepositoryConnection, account: Account): Promise<Role> {
  const route = "GET /repos/{owner}/{repo}/collaborators/{username}/permission";
  const reply = await unless([404], github.rest(route, { username: account.login }, permission));
  // The login may have passed to someone else.
  if (reply?.user?.id !== account.id) return "none";
  // `permission` folds maintain into write, and stands in for a custom role.
  return ROLES.find((role) => role === reply.role_name) ?? reply.permission;
}

export function readAccount(github: Connection, login: string): Promise<Account | null> {
  return unless([404], github.rest("GET /users/{username}", { username: login }, restAccount));
}
