import { nodeId } from "../payloads/node-id.ts";
import { listedRules } from "../rules/branch-rules.ts";
import type { Rule } from "../rules/ruleset.ts";
import type { Repository, World } from "../world.ts";
import { connection, type PageArguments } from "./connection.ts";

export function ruleConnection(world: World, repo: Repository, ref: string, page: PageArguments): object {
  const rules = ref.startsWith("refs/heads/") ? listedRules(world, repo, ref.slice("refs/heads/".length)) : [];
  return connection(world, page, rules, ({ rule, ruleset: { id, name, enforcement } }) => ({
    id: nodeId("RepositoryRule", `${id}:${rule.type}`),
    type: rule.type.toUpperCase(),
    parameters: parametersOf(rule),
    repositoryRuleset: {
      id: nodeId("RepositoryRuleset", id),
      databaseId: id,
      name,
      enforcement: enforcement.toUpperCase(),
    },
  }));
}

function parametersOf(rule: Rule): object | undefined {
  switch (rule.type) {
    case "required_status_checks":
      return {
        __typename: "RequiredStatusChecksParameters",
        requiredStatusChecks: rule.parameters.required_status_checks.map(({ context, integration_id }) => ({
          context,
          integrationId: integration_id,
        })),
        strictRequiredStatusChecksPolicy: rule.parameters.strict_required_status_checks_policy,
        doNotEnforceOnCreate: rule.parameters.do_not_enforce_on_create,
      };
    case "pull_request":
      return {
        __typename: "PullRequestParameters",
        allowedMergeMethods: rule.parameters.allowed_merge_methods.map((method) => method.toUpperCase()),
        requiredApprovingReviewCount: rule.parameters.required_approving_review_count,
      };
    case "merge_queue":
      return { __typename: "MergeQueueParameters", mergeMethod: rule.parameters.merge_method };
    default:
      return undefined;
  }
}
