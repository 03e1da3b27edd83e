import type { Action } from "../../core/action/action.ts";
import type { Digest } from "../../core/ids.ts";
import type { LedgerEvent } from "../../core/ledger/events.ts";
import type { ChainHead } from "../../core/ledger/ledger-entry.ts";
import type { RiskClass } from "../../core/verdict/risk.ts";

/**
 * `observed` is a bypass in observe mode, and `unguarded` a merge without authority into a branch that needs none.
 * `noted` went past the gate and broke no rule, and `released` is no longer governed.
 */
export type Fortune =
  | "waiting"
  | "blocked"
  | "approved"
  | "merged"
  | "ran"
  | "closed"
  | "bypassed"
  | "observed"
  | "unguarded"
  | "noted"
  | "released";

export interface Moment {
  seq: number;
  at: string;
  type: LedgerEvent["type"];
  /** What the charts count it as. `caught` is the first approval that one change voided. */
  incident: "caught" | "denial" | "bypass" | null;
  text: string;
}

/** A proposal, or a push or a run that went past the gate without being one. */
export interface Story {
  id: string;
  name: string;
  number: number | null;
  kind: Action["kind"] | "push";
  agent: string;
  /** As it was last judged. Null for what was never judged. */
  class: RiskClass | null;
  digest: Digest | null;
  summary: string;
  opened: string;
  /** From when the digest that was first approved was first judged. */
  secondsToApproval: number | null;
  approvers: string[];
  outcome: Fortune;
  timeline: Moment[];
}

export interface AuditReport {
  repository: string;
  generated: string;
  since: string | null;
  head: ChainHead | null;
  totals: {
    proposals: number;
    merged: number;
    ran: number;
    medianSecondsToApproval: number | null;
    caught: number;
    denials: number;
    bypasses: number;
    observed: number;
    noted: number;
  };
  /** Newest first. */
  proposals: Story[];
}

export function countIncidents(timeline: Moment[], kind: Moment["incident"], since: string | null): number {
  return timeline.filter(({ incident, at }) => incident === kind && at >= (since ?? "")).length;
}

/** A push, a run that asked nobody and a person's pull request that an agent merged are listed, but not counted. */
export function isProposal({ number, outcome }: Story): boolean {
  return number !== null && outcome !== "noted";
}
