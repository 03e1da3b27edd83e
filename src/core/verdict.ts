import type { Disqualification } from "./approver.ts";
import type { Mismatch } from "./binding.ts";
import type { Account } from "./ids.ts";
import type { Problem } from "./parse-policy.ts";

/** A fact that shuts the gate whatever anyone approves. */
export type Obstacle =
  | { code: "policy-invalid"; problems: Problem[] }
  | { code: "ambiguous-merge-base" }
  | { code: "rebase-needed"; cause: "moved" | "merge-commit" | "unverified"; path: string | null }
  | { code: "too-large"; limit: number; of: string }
  | { code: "cannot-evaluate"; cause: string };

export type Reason =
  | Obstacle
  | (Mismatch & { by: Account })
  | { code: "authorized"; by: Account[]; selfApproved: boolean }
  | { code: "not-governed" }
  | { code: "approval-needed"; uncounted: { by: Account; why: Disqualification }[] }
  | { code: "approval-expired"; by: Account; at: number }
  | { code: "denied"; by: Account; why: string }
  | { code: "shared-head"; numbers: number[] };

export type ReasonCode = Reason["code"];
export type Outcome = "success" | "action_required" | "failure";
export type Conclusion = Outcome | "neutral";

export interface Verdict {
  outcome: Outcome;
  reasons: Reason[];
}

export const OUTCOMES: Record<ReasonCode, Outcome> = {
  authorized: "success",
  "not-governed": "success",
  "approval-needed": "action_required",
  "approval-expired": "action_required",
  "digest-mismatch": "failure",
  "revision-mismatch": "failure",
  "session-mismatch": "failure",
  denied: "failure",
  "policy-invalid": "failure",
  "ambiguous-merge-base": "failure",
  "rebase-needed": "failure",
  "shared-head": "failure",
  "too-large": "failure",
  "cannot-evaluate": "failure",
};

export const SEVERITY: Record<Conclusion, number> = { success: 0, neutral: 1, action_required: 2, failure: 3 };

/** Whether GitHub lets a merge through on this conclusion. */
export function passes(conclusion: Conclusion): boolean {
  return conclusion === "success" || conclusion === "neutral";
}

/** The verdict with these reasons, worst first. */
export function verdictOf(reasons: Reason[]): Verdict {
  const sorted = reasons.toSorted((a, b) => SEVERITY[OUTCOMES[b.code]] - SEVERITY[OUTCOMES[a.code]]);
  return { outcome: sorted[0] ? OUTCOMES[sorted[0].code] : "failure", reasons: sorted };
}
