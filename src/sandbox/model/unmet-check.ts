import { APP } from "../accounts.ts";
import type { Repository, World } from "../world.ts";
import { checkRunsOf } from "./check-runs.ts";
import { PROTECTED_BRANCH, REQUIRED_CHECK } from "./permissions.ts";

export interface UnmetCheck {
  failing: boolean;
  message: string;
}

/** The check that the branch requires and this commit has not passed. Only the App's own runs count. */
export function unmetCheck(world: World, repo: Repository, branch: string, sha: string): UnmetCheck | undefined {
  if (branch !== PROTECTED_BRANCH) return undefined;
  const [run] = checkRunsOf(world, repo, sha, { name: REQUIRED_CHECK, appId: APP.id });
  if (["success", "neutral", "skipped"].includes(run?.conclusion ?? "")) return undefined;
  const state = !run ? "expected" : run.conclusion ? "failing" : "in progress";
  return { failing: state === "failing", message: `Required status check "${REQUIRED_CHECK}" is ${state}.` };
}
