import { distinct } from "./fields.ts";
import type { Policy } from "./policy.ts";

/** No policy file can give an agent this name. */
const NAME = "(unguarded)";
const MAX_KEPT = 500;

/**
 * `base`, governing also whatever `unguarded` would. That is all that is taken from a file that anyone could have
 * written. Nothing that `base` governs is let go, so a later edit of the file cannot undo this.
 */
export function governAlso(base: Policy, unguarded: Policy): Policy {
  const { outsiders, trusted: bots = [], ...rest } = base;
  const [known, named] = [Object.values(base.agents), Object.values(unguarded.agents)];
  const listed = new Set(known.flatMap(({ users }) => users));
  const users = named.flatMap((agent) => agent.users).filter((user) => !listed.has(user));
  const lists = new Set(known.map(({ branches }) => JSON.stringify(branches)));
  const branches = named
    .flatMap((agent) => (lists.has(JSON.stringify(agent.branches)) ? [] : agent.branches))
    .filter((pattern) => !pattern.startsWith("!"));
  const kept = base.agents[NAME];
  const added = { users: extend(kept?.users, users), branches: extend(kept?.branches, branches) };
  const trusted = bots.filter((bot) => unguarded.trusted?.includes(bot));
  return {
    ...rest,
    govern: unguarded.govern === "everyone" ? "everyone" : base.govern,
    agents: users.length + branches.length > 0 ? { ...base.agents, [NAME]: added } : base.agents,
    ...(outsiders && unguarded.outsiders ? { outsiders } : {}),
    ...(trusted.length > 0 ? { trusted } : {}),
  };
}

function extend<T extends string | number>(kept: T[] | undefined, more: T[]): T[] {
  return distinct([...new Set([...(kept ?? []), ...more])].slice(0, MAX_KEPT));
}
