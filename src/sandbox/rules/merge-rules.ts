import { divergence } from "../git/history.ts";
import { hasRole } from "../model/permissions.ts";
import { landingBranchOf, unmergedBelow } from "../model/stacks.ts";
import type { MergeMethod, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { type Bypasser, rulesFor } from "./branch-rules.ts";
import type { Rule } from "./ruleset.ts";
import { unmetCheck } from "./unmet-check.ts";

/** The required check or review that holds this pull request or one below it, if any does. */
export function mergeBlocker(
  world: World,
  repo: Repository,
  pull: PullRecord,
  bypasser?: Bypasser,
): string | undefined {
  const rules = rulesFor(world, repo, landingBranchOf(world, repo, pull), bypasser);
  return [pull, ...unmergedBelow(world, repo, pull)]
    .map(
      (layer) => unmetCheck(world, repo, rules, layer.head.sha)?.message ?? missingReviews(world, repo, rules, layer),
    )
    .find(Boolean);
}

/** What else stands in the way of a merge that does not go through a queue. */
export async function directMergeBlocker(
  world: World,
  repo: Repository,
  pull: PullRecord,
  method: MergeMethod,
  bypasser?: Bypasser,
): Promise<string | undefined> {
  const branch = landingBranchOf(world, repo, pull);
  for (const rule of rulesFor(world, repo, branch, bypasser)) {
    if (rule.type === "merge_queue") return "Changes must be made through the merge queue.";
    if (rule.type === "pull_request" && !rule.parameters.allowed_merge_methods.includes(method)) {
      return `The rules of ${branch} do not allow the ${method} method.`;
    }
  }
  return (await isBehind(world, repo, pull, bypasser))
    ? `The head branch is not up to date with ${branch}.`
    : undefined;
}

/** Whether a strict rule holds the pull request until it is updated. One that lists no check has no effect. */
export async function isBehind(
  world: World,
  repo: Repository,
  pull: PullRecord,
  bypasser?: Bypasser,
): Promise<boolean> {
  const branch = landingBranchOf(world, repo, pull);
  const strict = rulesFor(world, repo, branch, bypasser).some(
    (rule) =>
      rule.type === "required_status_checks" &&
      rule.parameters.strict_required_status_checks_policy &&
      rule.parameters.required_status_checks.length > 0,
  );
  return strict && (await divergence(repo.git, repo.git.branch(branch) ?? pull.base.sha, pull.head.sha)).behind > 0;
}

/** Nothing unless the rules ask for a review. */
export function reviewDecision(world: World, repo: Repository, pull: PullRecord): string | undefined {
  const rules = rulesFor(world, repo, landingBranchOf(world, repo, pull));
  if (reviewsNeeded(rules) === 0) return undefined;
  if (verdicts(world, repo, pull).includes("CHANGES_REQUESTED")) return "CHANGES_REQUESTED";
  return missingReviews(world, repo, rules, pull) ? "REVIEW_REQUIRED" : "APPROVED";
}

function missingReviews(world: World, repo: Repository, rules: Rule[], pull: PullRecord): string | undefined {
  const needed = reviewsNeeded(rules);
  const approvals = verdicts(world, repo, pull).filter((state) => state === "APPROVED").length;
  return approvals < needed ? `It has ${approvals} of the ${needed} approving reviews that are required.` : undefined;
}

function reviewsNeeded(rules: Rule[]): number {
  return Math.max(
    0,
    ...rules.map((rule) => (rule.type === "pull_request" ? rule.parameters.required_approving_review_count : 0)),
  );
}

/** The last word of each reviewer who can write. */
function verdicts(world: World, repo: Repository, pull: PullRecord): string[] {
  const reviews = world.store.reviews
    .of(pull.id)
    .filter((r) => r.state !== "COMMENTED" && hasRole(repo, r.author, "write"));
  return [...new Map(reviews.map(({ author, state }) => [author.id, state])).values()];
}
