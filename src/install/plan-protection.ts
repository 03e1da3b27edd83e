import { isShared } from "../changes/find-policy.ts";
import { UserError } from "../core/errors.ts";
import { POLICY_PATH, type Policy } from "../core/policy/policy.ts";
import { formatProblems, type Problem } from "../core/policy/problem.ts";
import { printable } from "../core/printable.ts";
import { lookup } from "../engine/lookups.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readBranches, readHasQueue, readRuleset, readRulesets } from "../github/protection.ts";
import { examineBranch } from "./examine-branch.ts";
import { readKeyedAccounts } from "./examine-keys.ts";
import type { Flaw } from "./finding.ts";
import { gatedBranches, isGated, type Layout } from "./gated-branches.ts";
import { couldBeAgent, guardOf, requiresCheck } from "./guards.ts";
import { plainPattern, planRulesets, rulesetTargets } from "./plan-ruleset.ts";
import { isPolicyGuarded } from "./read-repository.ts";

export interface Plan {
  /** The bodies of the requests that create them. */
  rulesets: object[];
  /** One of them requires a review, where the organization's policy is. */
  needsReview: boolean;
  /** For once they exist: how an agent can still get past the check, as `doctor` finds it. `protect` edits no ruleset. */
  findBypass(): Promise<Flaw | null>;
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
  const isSuspect = rulesets.some(
    ({ rules, bypass_actors }) => rules.some((rule) => requiresCheck(rule, appId)) && bypass_actors?.some(couldBeAgent),
  );
  return {
    rulesets: planRulesets(targets, protection, appId),
    needsReview,
    findBypass: async () => (isSuspect ? findBypass(github, layout, appId) : null),
  };
}

async function findBypass(
  github: RepositoryConnection,
  layout: Omit<Layout, "existing">,
  appId: number,
): Promise<Flaw | null> {
  const { owner, name } = github.repository;
  const guard = lookup(async (id: number) => guardOf(await readRuleset(github, id))).load;
  const exam = { github, admin: github, appId, target: `${owner}/${name}`, guard };
  for (const branch of gatedBranches({ ...layout, existing: await readBranches(github) })) {
    const found = (await examineBranch(exam, branch)).find(({ topic }) => topic === "bypass");
    if (found?.status === "problem") return found;
  }
  return null;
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
