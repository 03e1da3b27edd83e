import type { Grant, Installation } from "../github/app.ts";

const LEVELS = ["read", "write", "admin"];

/** The events that an App is sent only if it holds `members`. */
const MEMBERS_EVENTS = ["member", "membership", "organization", "team", "team_add"];

/** As much of a grant as an installation can hold. One on a personal account is never granted `members`. */
export function grantable(grant: Grant, installation: Installation | null): Grant {
  if (installation?.target_type !== "User") return grant;
  const { members: _, ...permissions } = grant.permissions;
  return { permissions, events: grant.events.filter((event) => !MEMBERS_EVENTS.includes(event)) };
}

/** What `wanted` has and `held` does not. */
export function lacking(held: Grant, wanted: Grant): { permissions: string[]; events: string[] } {
  return {
    permissions: Object.entries(wanted.permissions)
      .filter(([name, level]) => LEVELS.indexOf(held.permissions[name] ?? "") < LEVELS.indexOf(level))
      .map(([name, level]) => `${name} (${level})`),
    events: wanted.events.filter((event) => !held.events.includes(event)),
  };
}
