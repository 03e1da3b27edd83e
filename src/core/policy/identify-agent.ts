import type { Account } from "../ids.ts";
import { AGENT_NAMES, KNOWN_AGENTS } from "./known-agents.ts";
import { everyAgent } from "./layers.ts";
import { mapUsers, type Policy } from "./policy.ts";

/** No account has this id. It stands in for one that only GitHub could tell. */
const STAND_IN = -1;

/**
 * The account that `given` names, and the policy with that account's id in place of its login, as the App would have
 * resolved it. `given` is an id or a lower-case name. Without one, this is an agent that the policy does not know.
 */
export function identifyAgent(policy: Policy, given?: string | number): { agent: Account; policy: Policy } {
  const listed = everyAgent(policy).find(([name, { users }]) => name.toLowerCase() === given && users.length > 0)?.[1]
    .users[0];
  const user = listed ?? given ?? STAND_IN;
  const builtIn = listed === undefined ? AGENT_NAMES.get(String(user)) : undefined;
  const id = typeof user === "number" ? user : (builtIn ?? KNOWN_AGENTS.get(user) ?? STAND_IN);
  return {
    agent: { id, login: String(given ?? "agent"), bot: true },
    policy: mapUsers(policy, (one) => (one === user ? id : (KNOWN_AGENTS.get(String(one)) ?? one))),
  };
}
