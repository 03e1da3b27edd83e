import { checkRunsOf } from "../model/check-runs.ts";
import type { CheckRunRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import type { Rule } from "./ruleset.ts";

export interface UnmetCheck {
  failing: boolean;
  message: string;
}

export function requiredChecks(rules: Rule[]): { context: string; integration_id?: number | null }[] {
  return rules.flatMap((rule) =>
    rule.type === "required_status_checks" ? rule.parameters.required_status_checks : [],
  );
}

export function hasPassed({ conclusion }: CheckRunRecord): boolean {
  return ["success", "neutral", "skipped"].includes(conclusion ?? "");
}

/** A check that the rules require and this commit has not passed, a failing one first. The newest run counts. */
export function unmetCheck(world: World, repo: Repository, rules: Rule[], sha: string): UnmetCheck | undefined {
  const unmet = requiredChecks(rules).flatMap(({ context, integration_id }) => {
    const runs = checkRunsOf(world, repo, sha, { name: context, appId: integration_id });
    const run = world.quirks.laterRunCounts ? runs[0] : runs.findLast((one) => one.startedAt === runs[0]?.startedAt);
    if (run && hasPassed(run)) return [];
    const state = !run ? "expected" : run.conclusion ? "failing" : "in progress";
    return [{ failing: state === "failing", message: `Required status check "${context}" is ${state}.` }];
  });
  return unmet.find(({ failing }) => failing) ?? unmet[0];
}
