import { isAgent } from "./agents.ts";
import type { Account } from "./ids.ts";
import type { Policy } from "./policy.ts";

export const ROLES = ["none", "read", "triage", "write", "maintain", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What GitHub says that someone may do, as of now. */
export interface Rights {
  role: Role;
}

/** Who made the proposal what it is. */
export interface Parties {
  author: Account | null;
  pushers: Account[];
}

export type Disqualification = "agent" | "permission" | "author" | "pusher";

export function hasRole(rights: Rights, role: Role): boolean {
  return ROLES.indexOf(rights.role) >= ROLES.indexOf(role);
}

export function disqualification(
  account: Account,
  rights: Rights,
  policy: Policy,
  { author, pushers }: Parties,
): Disqualification | null {
  const { permission, exclude } = policy.approvers;
  if (isAgent(account, policy)) return "agent";
  if (!hasRole(rights, permission)) return "permission";
  if (exclude.includes("author") && account.id === author?.id) return "author";
  if (exclude.includes("pushers") && pushers.some(({ id }) => id === account.id)) return "pusher";
  return null;
}
