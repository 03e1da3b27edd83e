import type { DispatchAction } from "../../core/action/action.ts";
import type { Execution } from "../../core/thread/execution.ts";
import { checkName } from "../../core/verdict/required-check.ts";
import { REQUIRED_CHECK } from "../../core/verdict/standing.ts";
import { readAncestor } from "../../github/comparison.ts";
import type { Docket } from "./docket.ts";

/** Finds out, once for each digest and revision, whether a dispatch's commit is on a branch that requires the check. */
export async function placeCommit(
  docket: Docket,
  execution: Execution,
  { ref, commit }: DispatchAction,
): Promise<void> {
  const { defaultBranch: branch, defaultTip: tip } = docket.thread;
  const { gate, inForce } = docket.pass;
  const key = `${execution.digest}@${execution.revision}`;
  if (tip === null || execution.placed === key) return;
  const isGated = (name: string): boolean => checkName(name, branch, inForce.policy) === REQUIRED_CHECK;
  const landed = commit === tip || (await readAncestor(gate.github, commit, tip)) !== null;
  const gated = ref.startsWith("refs/heads/") && isGated(ref.slice("refs/heads/".length));
  const reviewed = (landed && (gated || isGated(branch))) || (gated && ref === `refs/heads/${branch}`);
  execution.offDefault = reviewed ? null : { branch, tip, landed, gated };
  execution.placed = key;
}
