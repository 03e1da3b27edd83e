import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import { type BypassActor, checksOf, type Rule, type Ruleset } from "../github/protection.ts";

const WRITE_ROLE = 4;

/** A ruleset or a classic rule. GitHub shows `bypass` to admins only. */
export interface Guard {
  name: string;
  bypass: BypassActor[] | undefined;
}

export function guardOf({ name, bypass_actors: bypass }: Ruleset): Guard {
  return { name: `the ruleset "${name}"`, bypass };
}

export function requiresCheck(rule: Rule, appId: number): boolean {
  return checksOf(rule).some(({ name, app }) => name === REQUIRED_CHECK && app === appId);
}

export function isQueue({ type }: Rule): boolean {
  return type === "merge_queue";
}

/**
 * Whether a rule makes sure that what merges was checked against the branch's tip. Without one, two approved pull
 * requests can together land what neither showed, and a head that has merged once can merge again on its old green.
 */
export function keepsUpToDate(rule: Rule): boolean {
  return isQueue(rule) || (rule.parameters?.strict_required_status_checks_policy === true && checksOf(rule).length > 0);
}

/** Without such a rule a push needs only a green commit, however old, and is held to no up-to-date rule. */
export function stopsPushes(rule: Rule): boolean {
  return isQueue(rule) || rule.type === "pull_request";
}

export function couldBeAgent({ actor_type: type, actor_id: id }: BypassActor): boolean {
  return type === "Integration" || type === "DeployKey" || (type === "RepositoryRole" && id === WRITE_ROLE);
}

/** Those who get past every one of these guards, each in the narrowest way that one of them allows. */
export function commonBypass(guards: Guard[]): BypassActor[] {
  const [first = [], ...others] = guards.map(({ bypass = [] }) => bypass);
  return first.flatMap((actor) => {
    const same = others.map((list) => list.find((other) => isSame(actor, other)));
    if (same.includes(undefined)) return [];
    return same.find((other) => other?.bypass_mode === "pull_request") ?? actor;
  });
}

/** Whether a guard holds back every agent that the guards of the check do. */
export function holdsAgents({ bypass = [] }: Guard, checkGuards: Guard[]): boolean {
  const exempt = commonBypass(checkGuards);
  return bypass.filter(couldBeAgent).every((actor) => exempt.some((other) => isSame(actor, other)));
}

function isSame(one: BypassActor, other: BypassActor): boolean {
  return one.actor_type === other.actor_type && (one.actor_id ?? null) === (other.actor_id ?? null);
}
