import { choice, set, team, user } from "./fields.ts";

export const MAX_APPROVALS = 20;

/** Those who have the permission, are among the users, or are in one of the teams. */
export interface Pool {
  permission: "write" | "maintain" | "admin" | null;
  users: (string | number)[];
  teams: string[];
}

export const members = {
  permission: choice("write", "maintain", "admin")
    .optional()
    .describe("Anyone with at least this role may approve. Default: write, unless users or teams are given."),
  users: set(user).prefault([]).describe("These accounts may approve, by id or login."),
  teams: set(team).prefault([]).describe("Members of these teams may approve, each as organization/slug."),
};

/** Naming nobody means everyone with write permission. */
export function withDefaultPermission<
  T extends { permission?: string | undefined; users: unknown[]; teams: unknown[] },
>(given: T): Omit<T, "permission"> & Pick<Pool, "permission"> {
  const nobody = given.users.length + given.teams.length === 0;
  return { ...given, permission: (given.permission ?? (nobody ? "write" : null)) as Pool["permission"] };
}

export function poolOf({ permission, users, teams }: Pool): Pool {
  return { permission, users, teams };
}
