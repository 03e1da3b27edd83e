import { z } from "zod";
import { GitHubError } from "../core/errors.ts";
import type { BranchGuard } from "../core/policy/in-force.ts";
import { REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { RepositoryConnection } from "./connection.ts";
import { readClassicChecks } from "./read-protection.ts";
import { nodes } from "./shapes.ts";

/** For a `Ref`. */
export const GUARD = `name
  hintRules: rules(first: 100) { nodes { parameters {
    ... on RequiredStatusChecksParameters { requiredStatusChecks { context integrationId } }
    ... on PullRequestParameters { requiredApprovingReviewCount }
  } } }
  hintClassic: refUpdateRule { requiredStatusCheckContexts requiredApprovingReviewCount }`;

const reviews = { requiredApprovingReviewCount: z.number().nullish() };
const checks = z.array(z.object({ context: z.string(), integrationId: z.number().nullable() })).default([]);

export const guard = z
  .object({
    name: z.string(),
    hintRules: nodes(
      z.object({ parameters: z.object({ ...reviews, requiredStatusChecks: checks }).nullable() }),
    ).nullable(),
    hintClassic: z
      .object({ ...reviews, requiredStatusCheckContexts: z.array(z.string().nullable()).nullable() })
      .nullable(),
  })
  .transform(({ name, hintRules, hintClassic }): BranchGuard => {
    const rules = hintRules?.flatMap(({ parameters }) => parameters ?? []);
    const apps = rules
      ?.flatMap((rule) => rule.requiredStatusChecks)
      .flatMap(({ context, integrationId }) => (context === REQUIRED_CHECK ? (integrationId ?? []) : []));
    return {
      branch: name,
      review: [...(rules ?? []), hintClassic].some((rule) => (rule?.requiredApprovingReviewCount ?? 0) > 0),
      apps: apps ?? null,
      classic: hintClassic?.requiredStatusCheckContexts?.includes(REQUIRED_CHECK) ?? false,
    };
  });

/** Whether the branch requires a review, or the check from this App. Only classic protection costs a request. */
export async function isGuarded(
  github: RepositoryConnection,
  found: BranchGuard | null,
  appId: number,
): Promise<boolean> {
  if (found === null) return false;
  if (found.review || found.apps?.includes(appId)) return true;
  const classic = found.classic ? await readClassicChecks(github, found.branch) : [];
  if (classic.some(({ name, app }) => name === REQUIRED_CHECK && app === appId)) return true;
  const { owner, name } = github.repository;
  if (found.apps === null) throw new GitHubError(`GitHub did not list the rules of ${owner}/${name}`);
  return false;
}
