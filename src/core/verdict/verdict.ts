import { z } from "zod";
import type { Account } from "../ids.ts";
import type { Disqualification, Requirement } from "../policy/approver.ts";
import type { ObjectiveStatus, Obligation } from "../policy/contract.ts";
import type { Sourced } from "../policy/origin.ts";
import { Problem } from "../policy/problem.ts";
import type { Mismatch } from "./binding.ts";

/** A fact that shuts the gate whatever anyone approves. */
export const Obstacle = z.discriminatedUnion("code", [
  z.object({
    code: z.literal("policy-invalid"),
    problems: z.array(Problem),
    organization: z.boolean(),
    /** The organization's repository, as `owner/.github`, if the fault is that anyone can write there. */
    unguarded: z.string().optional(),
    /** The fault is in a required policy, so no change to the repository's own gets round it. */
    required: z.literal(true).optional(),
    /** The fault is in the file that a merge would put in force. */
    proposed: z.literal(true).optional(),
  }),
  z.object({ code: z.literal("ambiguous-merge-base") }),
  z.object({
    code: z.literal("rebase-needed"),
    cause: z.enum(["moved", "merge-commit", "unverified", "hidden", "dropped"]),
    path: z.string().nullable(),
  }),
  z.object({ code: z.literal("too-large"), limit: z.number(), of: z.string() }),
  z.object({ code: z.literal("cannot-evaluate"), cause: z.string() }),
]);
export type Obstacle = z.infer<typeof Obstacle>;

/** Some of a proposal's paths: how many, and the first few. */
export interface Sample {
  count: number;
  first: string[];
}

export type Reason =
  | Obstacle
  | (Mismatch & { by: Account })
  | {
      code: "authorized";
      basis: "approval" | "criterion" | "capability";
      by: Account[];
      selfApproved: boolean;
      /** Those among them who are ruled out, and count two for one. */
      paired?: Account[];
      waived: { obligation: string; by: Account }[];
    }
  | { code: "not-governed" }
  | { code: "approval-needed"; uncounted: { by: Account; why: Disqualification | "bare" | "unsigned" }[] }
  | ({ code: "obligation-open"; obligation: Obligation; result: string | null } & Sourced)
  /** `unasked`: there is no objective to go beyond. */
  | ({ code: "no-criterion"; unasked?: true } & Sample)
  | ({ code: "no-capability"; agent: string; why: "expired" | "used-up" | Sample } & Sourced)
  | ({
      code: "objective-inactive";
      issue: number | null;
      why: Exclude<ObjectiveStatus, "active"> | "missing" | "not-named";
    } & Sourced)
  | { code: "approval-expired"; by: Account; at: number }
  | { code: "denied"; by: Account; why: string }
  | ({ code: "call-denied"; entry: string; unread: boolean } & Sourced)
  | { code: "shared-head"; numbers: number[] };

export type ReasonCode = Reason["code"];
export type Outcome = "success" | "action_required" | "failure";
export const Conclusion = z.enum(["success", "neutral", "action_required", "failure"]);
export type Conclusion = z.infer<typeof Conclusion>;

export interface Verdict {
  outcome: Outcome;
  reasons: Reason[];
  /** The requirements that are short of approvals. */
  shortfalls: Shortfall[];
}

export type Shortfall = Requirement & { given: number };

export const OUTCOMES: Record<ReasonCode, Outcome> = {
  authorized: "success",
  "not-governed": "success",
  "approval-needed": "action_required",
  "approval-expired": "action_required",
  "obligation-open": "action_required",
  "no-criterion": "failure",
  "no-capability": "failure",
  "objective-inactive": "failure",
  "digest-mismatch": "failure",
  "revision-mismatch": "failure",
  "session-mismatch": "failure",
  denied: "failure",
  "call-denied": "failure",
  "policy-invalid": "failure",
  "ambiguous-merge-base": "failure",
  "rebase-needed": "failure",
  "shared-head": "failure",
  "too-large": "failure",
  "cannot-evaluate": "failure",
};

export type Coded = { code: ReasonCode; unasked?: true };

export function isUnasked({ code, unasked }: Coded): boolean {
  return code === "no-criterion" && unasked === true;
}

/** Where nothing was asked for, work that no criterion covers is no fault. It only waits for a person. */
export function outcomeOf(reason: Coded): Outcome {
  return isUnasked(reason) ? "action_required" : OUTCOMES[reason.code];
}

export const ReasonCode = z.enum(Object.keys(OUTCOMES) as ReasonCode[]);

export const SEVERITY: Record<Conclusion, number> = { success: 0, neutral: 1, action_required: 2, failure: 3 };

/** Whether GitHub lets a merge through on this conclusion. */
export function passes(conclusion: Conclusion): boolean {
  return conclusion === "success" || conclusion === "neutral";
}

/** The verdict with these reasons, worst first, and otherwise in their order. */
export function verdictOf(reasons: Reason[], shortfalls: Shortfall[] = []): Verdict {
  // A want of permission comes first among the reasons that only wait.
  const rank = (reason: Reason): number => SEVERITY[outcomeOf(reason)] + (isUnasked(reason) ? 0.5 : 0);
  const sorted = reasons.toSorted((a, b) => rank(b) - rank(a));
  return { outcome: sorted[0] ? outcomeOf(sorted[0]) : "failure", reasons: sorted, shortfalls };
}
