import type { PullRequestAction } from "../core/action/action.ts";
import type { UpdateProof } from "../core/action/merge-entries.ts";
import type { Policy } from "../core/policy/policy.ts";
import { classify } from "../core/verdict/risk.ts";
import type { ObjectSource } from "./object-source.ts";
import { type MergeBase, proveUpdate } from "./prove-update.ts";

/** The proof by which an approval of `earlier` holds for `later`, or null if a person has to approve again. */
export async function proveCarryOver(
  objects: Pick<ObjectSource, "trees" | "texts">,
  policy: Policy,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  const critical = [earlier, later].some(({ changes }) =>
    classify(changes, policy).some((one) => one.class === "critical"),
  );
  return earlier.base !== later.base || critical ? null : proveUpdate(objects, earlier, later, onto);
}
