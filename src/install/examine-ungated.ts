import { OTHER_BASE_CHECK } from "../core/verdict/standing.ts";
import { readRulesets } from "../github/protection.ts";
import { type BranchExam, readRules } from "./examine-branch.ts";
import type { Finding } from "./finding.ts";
import { type Branch, describeBranch, exampleNames, futureBranches, isGated, type Layout } from "./gated-branches.ts";
import { requiresCheck } from "./guards.ts";
import { isPolicyGuarded } from "./read-installed-policy.ts";

const MAX_BRANCHES = 100;

/** Where the check is required although the policy's `branches` leaves the branch out, so that it never comes. */
export async function examineUngated({ github, appId }: BranchExam, layout: Layout): Promise<Finding[]> {
  const examples = (await readRulesets(github))
    .filter(({ rules }) => rules.some((rule) => requiresCheck(rule, appId)))
    .flatMap(({ conditions }) => conditions?.ref_name?.include ?? [])
    .filter((pattern) => pattern !== "~DEFAULT_BRANCH")
    .flatMap((pattern) => exampleNames(pattern === "~ALL" ? "*" : pattern.replace(/^refs\/heads\//, "")));
  const candidates = [
    ...futureBranches(examples, layout),
    ...layout.existing.filter((branch) => branch.protected),
  ].filter(({ name }) => !isGated(name, layout));
  const stuck: Branch[] = [];
  for (const branch of candidates.slice(0, MAX_BRANCHES)) {
    const { required } = await readRules(github, branch);
    if (required.some(({ app }) => app === null || app === appId)) stuck.push(branch);
  }
  const findings = stuck.map(
    (branch): Finding => ({
      status: branch.tip ? "problem" : "warning",
      message:
        `The check is required on ${describeBranch(branch)}, which the policy's \`branches\` leaves out. ` +
        `Pull requests into it get ${OTHER_BASE_CHECK} instead, and can never merge.`,
      fix: "Add it to `branches`, with the default branch, or take it off the targets of the rule that requires the check.",
    }),
  );
  if (candidates.length > MAX_BRANCHES) {
    findings.push({
      status: "unchecked",
      message: `${candidates.length - MAX_BRANCHES} more protected branches that \`branches\` leaves out were not looked at.`,
      fix: "See under the repository's Settings that no rule requires the check on them.",
    });
  }
  return findings;
}

/** A default branch that `branches` leaves out still holds the policy for those that it names. */
export async function examinePolicyBranch({ github, appId }: BranchExam, layout: Layout): Promise<Finding[]> {
  if (isGated(layout.defaultBranch, layout) || (await isPolicyGuarded(github, appId))) return [];
  return [
    {
      status: "warning",
      message: `The policy is read from ${layout.defaultBranch}, which requires neither the check nor a review, so an agent can rewrite it.`,
      fix: `Add ${layout.defaultBranch} to \`branches\` and run \`countersign protect\` again, or require a review on it.`,
    },
  ];
}
