import type { Grant } from "../github/read-app.ts";

const LEVELS = ["read", "write", "admin"];

/** What `wanted` has and `held` does not. */
export function lacking(held: Grant, wanted: Grant): { permissions: string[]; events: string[] } {
  return {
    permissions: Object.entries(wanted.permissions)
      .filter(([name, level]) => LEVELS.indexOf(held.permissions[name] ?? "") < LEVELS.indexOf(level))
      .map(([name, level]) => `${name} (${level})`),
    events: wanted.events.filter((event) => !held.events.includes(event)),
  };
}
