import picomatch from "picomatch";
import { type Account, appOfBot, MAINTAINER } from "../accounts.ts";
import { hasRole } from "../model/permissions.ts";
import type { Role, RulesetRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { ADMIN_ROLE, type Rule, type Ruleset } from "./ruleset.ts";

const ROLES: Record<number, Role> = { [ADMIN_ROLE]: "admin", 2: "maintain", 4: "write" };

/** Someone who would get past the rules that they may bypass. */
export interface Bypasser {
  actor: Account;
  by: "push" | "merge";
}

/** The active rulesets that target a branch, which need not exist. Its classic protection is among them. */
export function rulesetsFor(world: World, { record }: Repository, branch: string): RulesetRecord[] {
  const matches = (pattern: string): boolean => {
    if (pattern.startsWith("~")) return pattern === "~ALL" || branch === record.defaultBranch;
    // GitHub's fnmatch lets `**` cross slashes only where a slash follows it.
    const glob = pattern.replace(/\*\*(?!\/)/g, "*");
    return picomatch.isMatch(`refs/heads/${branch}`, glob, { dot: true, nobrace: true, noextglob: true });
  };
  return world.store.rulesets.of(record.id).filter(({ enforcement, conditions: { ref_name } }) => {
    return enforcement === "active" && ref_name.include.some(matches) && !ref_name.exclude.some(matches);
  });
}

export function rulesFor(world: World, repo: Repository, branch: string, bypasser?: Bypasser): Rule[] {
  const passes = bypasser?.by === "merge" ? ["always", "pull_requests_only"] : ["always"];
  return rulesetsFor(world, repo, branch)
    .filter((ruleset) => !bypasser || !passes.includes(bypassOf(repo, ruleset, bypasser.actor)))
    .flatMap(({ rules }) => rules);
}

/** The rules that the API shows for a branch. They leave out classic protection. */
export function listedRules(world: World, repo: Repository, branch: string): { rule: Rule; ruleset: RulesetRecord }[] {
  return rulesetsFor(world, repo, branch)
    .filter(({ classicFor }) => classicFor === undefined)
    .flatMap((ruleset) => ruleset.rules.map((rule) => ({ rule, ruleset })));
}

export function isProtected(world: World, repo: Repository, ref: string): boolean {
  return ref.startsWith("refs/heads/") && rulesetsFor(world, repo, ref.slice("refs/heads/".length)).length > 0;
}

/** Teams and deploy keys can be listed, and match nobody. */
export function bypassOf(
  repo: Repository,
  ruleset: Ruleset,
  account: Account,
): "always" | "pull_requests_only" | "never" {
  const own = ruleset.bypass_actors.filter(({ actor_type, actor_id }) => {
    const role = ROLES[actor_id ?? 0];
    if (actor_type === "RepositoryRole") return role !== undefined && hasRole(repo, account, role);
    if (actor_type === "Integration") return appOfBot(account)?.id === actor_id;
    if (actor_type === "OrganizationAdmin") return account.id === MAINTAINER.id;
    return actor_type === "User" && account.id === actor_id;
  });
  if (own.length === 0) return "never";
  return own.every(({ bypass_mode }) => bypass_mode === "pull_request") ? "pull_requests_only" : "always";
}
