import { APP } from "../accounts.ts";
import type { MergeMethod } from "../store/records.ts";
import { ADMIN_ROLE, type Rule, Ruleset } from "./ruleset.ts";

export const REQUIRED_CHECK = "countersign";

/** What a new repository starts with. It lets a stale branch merge, which `doctor` reports until `protect` has run. */
export function gateRuleset(): Ruleset {
  const check = { context: REQUIRED_CHECK, integration_id: APP.id };
  return branchRuleset("Countersign", "main", [pullRequestRule(0), checksRule([check], false)]);
}

export function queueRuleset(branch: string, method: MergeMethod): Ruleset {
  const parameters = {
    merge_method: ({ merge: "MERGE", squash: "SQUASH", rebase: "REBASE" } as const)[method],
    grouping_strategy: "ALLGREEN",
    check_response_timeout_minutes: 60,
    max_entries_to_build: 100,
    max_entries_to_merge: 100,
    min_entries_to_merge: 1,
    min_entries_to_merge_wait_minutes: 0,
  } as const;
  return branchRuleset(`Merge queue for ${branch}`, branch, [{ type: "merge_queue", parameters }]);
}

/** Rules for one branch, which an admin can bypass. */
export function branchRuleset(name: string, branch: string, rules: Rule[]): Ruleset {
  return Ruleset.parse({
    name,
    enforcement: "active",
    bypass_actors: [{ actor_type: "RepositoryRole", actor_id: ADMIN_ROLE }],
    conditions: { ref_name: { include: [`refs/heads/${branch}`] } },
    rules,
  });
}

export function checksRule(checks: { context: string; integration_id?: number }[], strict: boolean): Rule {
  return {
    type: "required_status_checks",
    parameters: {
      required_status_checks: checks,
      strict_required_status_checks_policy: strict,
      do_not_enforce_on_create: false,
    },
  };
}

export function pullRequestRule(approvals: number): Rule {
  return {
    type: "pull_request",
    parameters: {
      required_approving_review_count: approvals,
      dismiss_stale_reviews_on_push: false,
      require_code_owner_review: false,
      require_last_push_approval: false,
      required_review_thread_resolution: false,
      allowed_merge_methods: ["merge", "squash", "rebase"],
    },
  };
}
