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
  const top = ({ policy: { floor, ...policy }, ...rest }: Contract): Contract => ({ ...rest, policy });
  const floor = (contract: Contract): Contract => ({ ...contract, policy: contract.policy.floor ?? contract.policy });
  checkLayer(top(before), top(after), approved);
  if (before.policy.floor || after.policy.floor) checkLayer(floor(before), floor(after), approved);
}

function checkLayer(before: Contract, after: Contract, approved: Action[]): void {
  insist(besidesEntries(before) === besidesEntries(after), "it keeps a revision across a change that bears on all");
  for (const action of approved)
    insist(needs(action, before) === needs(action, after), "it keeps an approval across a change of what is needed");
}

function besidesEntries({ policy, ...rest }: Contract): string {
  const { risk, criteria, calls, agents, trusted, labels, required, inherited, ...settings } = policy;
  return canonicalJson({ settings, ...rest });
}

function needs(action: Action, { policy: { required, inherited, ...policy }, ...terms }: Contract): string {
  const contract = { ...terms, policy };
  const known = { ...NOBODY, ...calledOf(action, contract.policy, []) };
  const { items, call, requirements, denied } = unlimited(() => assess(action, contract, known));
  const judged = (call ? [call] : items).map((one) => [one.class, one.criterion]);
  return canonicalJson(requirements) + JSON.stringify([judged, denied]);
}
