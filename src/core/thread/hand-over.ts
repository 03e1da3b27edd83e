import type { Account } from "../ids.ts";
import type { Binding } from "../verdict/binding.ts";
import { repeatBar } from "../verdict/call-needs.ts";
import { decide } from "../verdict/decide.ts";
import type { CommandOf, Refusal } from "./command.ts";
import type { Decision } from "./result.ts";
import { conclude } from "./session.ts";
import { type Approval, type Execution, type Frozen, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

// What follows a caller's claim: the approvals go or stay, and the caller says what came of it.

export const MAX_HANDOVERS = 50;

interface Won {
  binding: Binding;
  nonce: string;
  by: Account;
}

/** Gives a claim to its caller. The session goes on if those who said `session` would have been enough by themselves. */
export function handOver(t: Transition, execution: Execution, { binding, nonce, by }: Won, decision: Decision): void {
  execution.claim = nonce;
  execution.handovers = [...(execution.handovers ?? []), { nonce, by: by.id }].slice(-MAX_HANDOVERS);
  const again = mayRepeat(decision);
  if (again || execution.repeated) execution.repeated = (execution.repeated ?? 0) + 1;
  if (!again) {
    conclude(t, execution, { kind: "handed-over" });
    return;
  }
  execution.stage = "pending";
  execution.approvals = execution.approvals.filter(repeats);
  execution.requests = execution.requests.filter((other) => other !== nonce);
  // Each claim rests on a decision of its own.
  execution.decided = null;
  t.record(execution, { type: "repeatable", binding });
}

function repeats(approval: Approval): boolean {
  return approval.repeats === true && stands(approval);
}

function mayRepeat({ facts, action, contract, assessment }: Decision): boolean {
  const approvals = facts.approvals.filter(repeats);
  if (approvals.length === 0 || repeatBar(action, contract.policy, facts.called)) return false;
  return decide({ ...facts, action, contract, approvals }, assessment).outcome === "success";
}

/** Takes down a claimant's own word on how its call ended. */
export function noteOutcome(
  t: Transition,
  named: Frozen<Execution>,
  { nonce, digest, outcome }: CommandOf<"done">,
  by: Account,
): Refusal | null {
  const index = named.handovers?.findLastIndex((one) => one.nonce === nonce && one.by === by.id) ?? -1;
  if (index < 0) return { cause: "not-claimant" };
  if (named.handovers?.[index]?.outcome) return { cause: "reported" };
  const execution = t.edit(named);
  execution.handovers = execution.handovers?.with(index, { nonce, by: by.id, outcome });
  t.record(execution, { type: "reported", by, digest, claimant: `client/${nonce}`, outcome });
  return null;
}
