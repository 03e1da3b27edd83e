import { keepContract } from "./judge.ts";
import { outlasts } from "./reference.ts";
import type { View } from "./result.ts";
import { revise } from "./session.ts";
import { type Proposal, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

/**
 * Puts the newest `/allow` in force. An approval below it is recorded under the revision that this starts. So is that of
 * the first of a pair, whose `/allow` had to wait for the second, and every grant if the check had asked for this one.
 */
export function amend(t: Transition, proposal: Proposal, before: View): void {
  const { revision, digest, amendments, approvals } = proposal;
  const completes = completesOtherLayer(t, proposal, before);
  const asked = completes || wasAskedFor(t, proposal, before);
  const since = completes && outlasts(revision - 1, proposal, proposal) && { since: revision - 1 };
  const seconded = amendments.at(-1)?.seconded;
  const kept = approvals.filter((one) => stands(one) && (asked || (one.ruledOut && one.comment === seconded)));
  proposal.approvals = approvals.filter((one) => !kept.includes(one));
  revise(t, proposal);
  proposal.approvals = approvals;
  if (proposal.revision === revision) return;
  if (asked && digest) proposal.permitted = { digest, revision: proposal.revision, ...since };
  for (const grant of kept) {
    grant.binding = { ...grant.binding, revision: proposal.revision };
    const { by, comment, binding, waives, ruledOut, allows, repeats } = grant;
    const marks = { ...(ruledOut && { ruledOut }), ...(allows && { allows }), ...(repeats && { repeats }) };
    if (waives === null) t.record(proposal, { type: "approved", by, comment, binding, ...marks });
    else t.record(proposal, { type: "waived", by, comment, binding, obligation: waives });
  }
}

/**
 * Whether all that is new in the contract is the `/allow` that the check printed where there is no objective. Whoever
 * approved saw that it was needed, so nothing that they judged changes with it.
 */
function wasAskedFor(t: Transition, proposal: Proposal, { contract, assessment }: View): boolean {
  const added = proposal.amendments[contract.amendments.length];
  const spelled = (patterns: string[]): string => patterns.toSorted().join("\n");
  if (!added || !assessment.unasked) return false;
  return spelled(added.patterns) === spelled(assessment.allow) && keepContract(t, contract) === proposal.contract;
}

/** Whether all that is new is that an approver for one layer of the policy has repeated the `/allow` of the other's. */
function completesOtherLayer(t: Transition, proposal: Proposal, { contract }: View): boolean {
  const added = proposal.amendments[contract.amendments.length]?.patterns.join("\n");
  const repeats = contract.amendments.some(({ only, patterns }) => only && patterns.join("\n") === added);
  return repeats && keepContract(t, contract) === proposal.contract;
}
