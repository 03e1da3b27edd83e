import type { Action } from "../../core/action/action.ts";
import type { Digest } from "../../core/ids.ts";
import type { LedgerEvent } from "../../core/ledger/events.ts";
import type { RiskClass } from "../../core/verdict/risk.ts";

/**
 * `observed` is a bypass in observe mode, and `unguarded` a merge without authority into a branch that needs none.
 * `noted` went past the gate and broke no rule, and `released` is no longer governed.
 */
export const FORTUNES = {
  waiting: ["Waiting", "warn"],
  blocked: ["Blocked", "warn"],
  approved: ["Approved", "good"],
  merged: ["Merged", "good"],
  ran: ["Ran", "good"],
  closed: ["Closed", "soft"],
  bypassed: ["Bypassed", "bad"],
  observed: ["Observed only", "soft"],
  unguarded: ["Merged elsewhere", "soft"],
  noted: ["Recorded only", "soft"],
  released: ["Not governed", "soft"],
} satisfies Record<string, [label: string, tone: string]>;
export type Fortune = keyof typeof FORTUNES;

/** Each is a number of events in the period, so the counts of stories and of repositories add up. */
export const NO_COUNTS = {
  /** Those that had an entry. A push, a run that asked nobody and a person's pull request are listed, but are none. */
  proposals: 0,
  /** With authority, and never taken back. So is `ran`. */
  merged: 0,
  ran: 0,
  caught: 0,
  /** Approvals that were lost only to the same change on a newer base. */
  updates: 0,
  denials: 0,
  bypasses: 0,
  observed: 0,
  noted: 0,
};
export type Counts = typeof NO_COUNTS;

/** Where each incident is counted. A change that voids several approvals is one incident. */
export const INCIDENTS = {
  bypass: "bypasses",
  caught: "caught",
  denial: "denials",
  observed: "observed",
  update: "updates",
  noted: "noted",
} satisfies Record<string, keyof Counts>;
export type Incident = keyof typeof INCIDENTS;

/** It can hold anyone's text, as can a story, and whoever shows that has to make it safe. */
export interface Moment {
  seq: number;
  at: string;
  type: LedgerEvent["type"];
  /** What it is counted as. Null outside the period. */
  incident: Incident | null;
  text: string;
  /** For a change after an approval: who changed what. For a denial or a bypass, the text. */
  note?: string;
}

/** A proposal, or a push or a run that went past the gate without being one, as it stood at the period's end. */
export interface Story {
  repository: string;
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
  /** For the first session that was approved in the period: from when the approved digest was first judged in it. */
  secondsToApproval: number | null;
  approvers: string[];
  /** Those of them whose approval was lost or taken back, and is behind no merge or run. */
  voided: string[];
  /** What the last verdict that authorized it rested on. */
  basis: "approval" | "criterion" | "capability" | null;
  outcome: Fortune;
  counts: Counts;
  timeline: Moment[];
}

export function notesOn({ timeline }: Pick<Story, "timeline">, kind: Incident): string[] {
  return timeline.flatMap(({ incident, note }) => (incident === kind && note ? note : []));
}
