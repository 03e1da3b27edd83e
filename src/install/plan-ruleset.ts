import { expand, isIncluding, matchGlobs } from "../core/policy/glob.ts";
import { layersOf } from "../core/policy/layers.ts";
import type { Policy } from "../core/policy/policy.ts";
import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { Rule, Ruleset, Targets } from "../github/protection.ts";
import { type KeyedAccount, takesIn } from "./examine-keys.ts";
import { exampleBranches, exampleNames, isGated } from "./gated-branches.ts";
import { commonBypass, type Guard, holdsAgents, isQueue, keepsUpToDate, requiresCheck, stopsPushes } from "./guards.ts";

const NAME = "Countersign";

/** What a repository has already. */
export interface Protection {
  defaultBranch: string;
  rulesets: Ruleset[];
  /** The branches that have a merge queue, as `refs/heads/NAME`. */
  queues: string[];
  /** The default branch holds an organization's policy, gets no check, and requires no review yet. */
  needsReview: boolean;
  /** An agent may hold their tokens, so they must not get past the check. */
  keyed?: KeyedAccount[];
}

interface Addition {
  bypass_actors: object[];
  rules: object[];
}

/**
 * The rulesets to add so that each target requires the App's check, and an up-to-date branch unless it has a merge
 * queue. GitHub applies every ruleset that matches a branch, so adding one cannot loosen another.
 */
export function planRulesets(wanted: Targets, protection: Protection, appId: number): object[] {
  const planned: { addition: Addition; targets: Targets }[] = [];
  for (const pattern of wanted.include) {
    const addition = additionFor(pattern, wanted.exclude, protection, appId);
    const same = planned.find((one) => JSON.stringify(one.addition) === JSON.stringify(addition));
    if (same) same.targets.include.push(pattern);
    else if (addition) planned.push({ addition, targets: { ...wanted, include: [pattern] } });
  }
  if (protection.needsReview) {
    const addition = { bypass_actors: [], rules: byPullRequest(1) };
    planned.push({ addition, targets: { include: [DEFAULT_BRANCH], exclude: [] } });
  }
  const taken = new Set(protection.rulesets.map(({ name }) => name));
  return planned.map(({ addition: { bypass_actors, rules }, targets }) => {
    let name = NAME;
    for (let count = 2; taken.has(name); count++) name = `${NAME} ${count}`;
    taken.add(name);
    return { name, target: "branch", enforcement: "active", bypass_actors, conditions: { ref_name: targets }, rules };
  });
}

export function plainPattern(pattern: string, defaultBranch: string): string {
  return pattern === DEFAULT_BRANCH ? `refs/heads/${defaultBranch}` : pattern;
}

function additionFor(pattern: string, excluded: string[], protection: Protection, appId: number): Addition | null {
  const plain = (one: string): string => plainPattern(one, protection.defaultBranch);
  const covering = protection.rulesets.filter(({ enforcement, target, conditions }) => {
    const { include = [], exclude = [] } = conditions?.ref_name ?? {};
    const matches = include.some((one) => one === "~ALL" || plain(one) === plain(pattern));
    return enforcement === "active" && target === "branch" && matches && exclude.every((one) => excluded.includes(one));
  });
  const having = (test: (rule: Rule) => boolean): Guard[] =>
    covering.filter(({ rules }) => rules.some(test)).map(({ name, bypass_actors: bypass }) => ({ name, bypass }));
  const guards = having((rule) => requiresCheck(rule, appId));
  const holding = (test: (rule: Rule) => boolean): boolean => having(test).some((one) => holdsAgents(one, guards));
  // A queue that no ruleset accounts for is classic protection's.
  const queued = having(isQueue).length > 0 ? holding(isQueue) : protection.queues.includes(plain(pattern));
  if (guards.length === 0) return { bypass_actors: [], rules: [checkRule(appId, !queued), ...byPullRequest(0)] };
  // Only what is lacking is added, so whoever may get past the check today, or create a branch without it, still may.
  const freeToCreate = covering
    .flatMap(({ rules }) => rules.filter((rule) => requiresCheck(rule, appId)))
    .every(({ parameters }) => parameters?.do_not_enforce_on_create);
  const today = commonBypass(guards);
  // The exception is someone with a key, for whom every rule is set again.
  const exempt = today.filter((actor) => !protection.keyed?.some((one) => takesIn(actor, one)));
  if (exempt.length < today.length)
    return { bypass_actors: exempt, rules: [checkRule(appId, !queued, freeToCreate), ...byPullRequest(0)] };
  const rules = [
    ...(queued || holding(keepsUpToDate) ? [] : [checkRule(appId, true, freeToCreate)]),
    ...(queued || holding(stopsPushes) ? [] : byPullRequest(0)),
  ];
  return rules.length > 0 ? { bypass_actors: today, rules } : null;
}

function checkRule(appId: number, strict: boolean, freeToCreate = false): object {
  return {
    type: "required_status_checks",
    parameters: {
      required_status_checks: [{ context: REQUIRED_CHECK, integration_id: appId }],
      strict_required_status_checks_policy: strict,
      ...(freeToCreate && { do_not_enforce_on_create: true }),
    },
  };
}

function byPullRequest(reviews: number): object[] {
  const parameters = {
    required_approving_review_count: reviews,
    dismiss_stale_reviews_on_push: reviews > 0,
    require_code_owner_review: false,
    require_last_push_approval: false,
    required_review_thread_resolution: false,
  };
  return [{ type: "pull_request", parameters }, { type: "non_fast_forward" }, { type: "deletion" }];
}

export const DEFAULT_BRANCH = "~DEFAULT_BRANCH";

/** The policy's `branches` as a ruleset spells them. What one layer leaves out stays in if the other gates some of it. */
export function rulesetTargets(policy: Policy, defaultBranch = ""): Targets {
  const layers = layersOf(policy);
  const include = layers.flatMap(({ branches }) => branches?.filter(isIncluding).flatMap(toFnmatch) ?? DEFAULT_BRANCH);
  const excluded = layers.flatMap(({ branches = [] }) =>
    branches.filter((one) => !isIncluding(one)).map((one) => one.slice(1)),
  );
  const named = exampleBranches(policy, defaultBranch);
  const isGatedAnyway = (pattern: string): boolean =>
    [...exampleNames(pattern), ...named]
      .filter(matchGlobs([pattern]))
      .some((name) => isGated(name, { policy, defaultBranch }));
  const exclude = excluded.filter((pattern) => !isGatedAnyway(pattern)).flatMap(toFnmatch);
  return { include: [...new Set(include)], exclude: [...new Set(exclude)] };
}

/** GitHub's fnmatch has no braces, escapes or `[^…]`, and its `**` crosses slashes only where a slash follows it. */
function toFnmatch(pattern: string): string[] {
  return expand(pattern).map((segments) =>
    ["refs/heads", ...segments, ...(segments.at(-1) === "**" ? ["*"] : [])]
      .join("/")
      .replaceAll("[^", "[!")
      .replaceAll("\\", ""),
  );
}
