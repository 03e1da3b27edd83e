import { isShared } from "../changes/find-policy.ts";
import { UserError } from "../core/errors.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { formatProblems, type Problem } from "../core/policy/problem.ts";
import { printable } from "../core/printable.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readHasQueue, readRulesets } from "../github/protection.ts";
import { readKeyedAccounts } from "./examine-keys.ts";
import { isGated } from "./gated-branches.ts";
import { plainPattern, planRulesets, rulesetTargets } from "./plan-ruleset.ts";
import { isPolicyGuarded } from "./read-repository.ts";

export interface Plan {
  /** The bodies of the requests that create them. */
  rulesets: object[];
  /** One of them requires a review, where the organization's policy is. */
  needsReview: boolean;
}

/** What `protect` would add to a repository. `github` has an admin's token. Nothing is written. */
export async function planProtection(
  github: RepositoryConnection,
  layout: { policy: Policy; defaultBranch: string },
  appId: number,
): Promise<Plan> {
  const { policy, defaultBranch } = layout;
  const targets = rulesetTargets(policy, defaultBranch);
  const needsReview =
    isShared(github.repository) && !isGated(defaultBranch, layout) && !(await isPolicyGuarded(github, appId, policy));
  if (needsReview && policy.approvers.keys)
    throw new UserError(
      `A review cannot guard a policy that has keys. Add ${printable(defaultBranch)} to its \`branches\` first.`,
    );
  const queues = await readQueues(github, targets.include, defaultBranch);
  const rulesets = await readRulesets(github);
  const keyed = rulesets.some((one) => one.bypass_actors?.length) ? await readKeyedAccounts(github, policy) : [];
  const protection = { defaultBranch, rulesets, queues, needsReview, keyed };
  return { rulesets: planRulesets(targets, protection, appId), needsReview };
}

export function invalidPolicy(problems: Problem[], file = POLICY_PATH): UserError {
  const listed = formatProblems(file, problems);
  return new UserError(`The policy says which branches to protect, and it is invalid. Correct it first.\n${listed}`);
}

/** A merge queue is for one branch by name, never for a pattern. */
async function readQueues(github: RepositoryConnection, include: string[], defaultBranch: string): Promise<string[]> {
  const queues: string[] = [];
  for (const ref of include.map((pattern) => plainPattern(pattern, defaultBranch))) {
    if (!/[*?[]/.test(ref) && (await readHasQueue(github, ref.slice("refs/heads/".length)))) queues.push(ref);
  }
  return queues;
}
