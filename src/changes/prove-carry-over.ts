import type { PullRequestAction } from "../core/action/action.ts";
import type { UpdateProof } from "../core/action/merge-entries.ts";
import type { Policy } from "../core/policy/policy.ts";
import { classify } from "../core/verdict/risk.ts";
import type { Gate } from "../engine/gate.ts";
import { type MergeBase, proveUpdate } from "./prove-update.ts";

/** The proof by which an approval of `earlier` holds for `later`, or null if a person has to approve again. */
export async function proveCarryOver(
  gate: Pick<Gate, "texts" | "trees">,
  policy: Policy,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  const critical = [earlier, later].some(({ changes }) =>
    classify(changes, policy).some((one) => one.class === "critical"),
  );
  return earlier.base !== later.base || critical ? null : proveUpdate(gate, earlier, later, onto);
}
