import type { Gating } from "../action/gate-steps.ts";
import type { Account } from "../ids.ts";
import { isAgent, isKnownAgent, isPerson } from "../policy/agents.ts";
import type { Policy } from "../policy/policy.ts";

/** How long a run gets to reach its gate step, and to end once that step has failed. */
const GRACE = 120_000;

/** Who had a hand in an attempt of a run. */
export interface Starters {
  /** Who started the first attempt, and who started this one. */
  actor: Account;
  trigger: Account;
  /** GitHub does not name one of them, and another account stands in its place. */
  unattributed: boolean;
}

/** Whether the gate step and the protection rule hold it. They hold every bot, a trusted one too. */
export function isGovernedRun({ actor, trigger, unattributed }: Starters, policy: Policy): boolean {
  return policy.govern === "everyone" || unattributed || ![actor, trigger].every((one) => isPerson(one, policy));
}

/** Whether it may use the approval of an earlier attempt that failed. Under `govern: everyone` a person may be an agent. */
export function mayRetry({ trigger, unattributed }: Starters, policy: Policy): boolean {
  return policy.govern !== "everyone" && !unattributed && isPerson(trigger, policy);
}

/** What becomes of a governed run that asks nobody. `starters` leaves out the App itself. */
export function treatmentOf(starters: Account[], gating: Gating, policy: Policy): "stop" | "note" | "leave" {
  if (gating.required || policy.govern === "everyone" || starters.some((one) => isKnownAgent(one, policy)))
    return "stop";
  return starters.some((one) => isAgent(one, policy)) ? "note" : "leave";
}

/** A run that holds no grant, as it stands. */
export interface Progress {
  status: string | null;
  conclusion: string | null;
  gating: Gating;
  /** When it was first seen under way. */
  startedAt: number | null;
  /** Null if it has not asked. `shutAt` is when its step was refused or gives up, if that is known. */
  asked: { shutAt: number | null } | null;
}

/** From when it counts as having gone round the gate: 0 for already, and infinity for not as things stand. */
export function bypassesAt({ status, conclusion, gating, startedAt, asked }: Progress): number {
  const never = Number.POSITIVE_INFINITY;
  if (asked === null) return status === "completed" || !gating.reachable ? 0 : (startedAt ?? never) + GRACE;
  // A run that stops at its gate fails, and so can one that goes on. Only its file tells the two apart.
  if (status === "completed")
    return conclusion === "success" || (conclusion === "cancelled" ? gating.unheld : gating.goesOn) ? 0 : never;
  if (gating.goesOn) return asked.shutAt ?? never;
  return status === "in_progress" ? (asked.shutAt ?? never) + GRACE : never;
}
