import type { Action } from "../core/action/action.ts";
import { canonicalJson } from "../core/digest.ts";
import { NOBODY } from "../core/policy/approver.ts";
import { unlimited } from "../core/policy/comparisons.ts";
import type { Contract } from "../core/policy/contract.ts";
import { assess } from "../core/verdict/assess.ts";
import { calledOf } from "../core/verdict/call-needs.ts";
import { insist } from "./flaw.ts";

/**
 * Insists that a revision could go on from the one contract to the other, for the actions whose approvals stand. It
 * compares what they need, and shares no code with the rule by which the App kept the revision.
 */
export function checkRestated(before: Contract, after: Contract, approved: Action[]): void {
  insist(besidesEntries(before) === besidesEntries(after), "it keeps a revision across a change that bears on all");
  for (const action of approved)
    insist(needs(action, before) === needs(action, after), "it keeps an approval across a change of what is needed");
}

function besidesEntries({ policy, ...rest }: Contract): string {
  const { risk, criteria, calls, agents, trusted, labels, ...settings } = policy;
  return canonicalJson({ settings, ...rest });
}

function needs(action: Action, contract: Contract): string {
  const known = { ...NOBODY, ...calledOf(action, contract.policy, []) };
  const { items, call, requirements, denied } = unlimited(() => assess(action, contract, known));
  const judged = (call ? [call] : items).map((one) => [one.class, one.criterion]);
  return canonicalJson(requirements) + JSON.stringify([judged, denied]);
}
