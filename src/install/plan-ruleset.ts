import { REQUIRED_CHECK } from "../core/standing.ts";
import { checksOf, type Ruleset } from "../github/read-protection.ts";
import { DEFAULT_BRANCH, type Targets } from "./ruleset-targets.ts";

const NAME = "Countersign";

/**
 * A new ruleset for the targets on which none requires the App's check yet, or null if there are none. GitHub applies
 * every ruleset that matches a branch, so adding one cannot loosen another.
 */
export function planRuleset(wanted: Targets, existing: Ruleset[], appId: number, defaultBranch: string): object | null {
  const plain = (pattern: string): string => (pattern === DEFAULT_BRANCH ? `refs/heads/${defaultBranch}` : pattern);
  const guarded = existing
    .filter(({ enforcement, target }) => enforcement === "active" && target === "branch")
    .filter(({ rules }) => rules.flatMap(checksOf).some(({ name, app }) => name === REQUIRED_CHECK && app === appId))
    .flatMap(({ conditions }) => conditions?.ref_name ?? [])
    .filter(({ exclude }) => exclude.every((pattern) => wanted.exclude.includes(pattern)))
    .flatMap(({ include }) => include.map(plain));
  const include = wanted.include.filter((pattern) => !guarded.includes("~ALL") && !guarded.includes(plain(pattern)));
  if (include.length === 0) return null;

  let name = NAME;
  for (let count = 2; existing.some((other) => other.name === name); count++) name = `${NAME} ${count}`;
  return {
    name,
    target: "branch",
    enforcement: "active",
    bypass_actors: [],
    conditions: { ref_name: { include, exclude: wanted.exclude } },
    rules: [
      {
        type: "required_status_checks",
        parameters: {
          required_status_checks: [{ context: REQUIRED_CHECK, integration_id: appId }],
          strict_required_status_checks_policy: false,
        },
      },
      {
        type: "pull_request",
        parameters: {
          required_approving_review_count: 0,
          dismiss_stale_reviews_on_push: false,
          require_code_owner_review: false,
          require_last_push_approval: false,
          required_review_thread_resolution: false,
        },
      },
      { type: "non_fast_forward" },
      { type: "deletion" },
    ],
  };
}
