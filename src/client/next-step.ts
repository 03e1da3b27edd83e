import type { ReasonCode } from "../core/verdict/verdict.ts";

const REAPPROVE = "Ask an approver to comment with the new lines, and push nothing more.";

const STEPS: Record<ReasonCode, string> = {
  authorized: "It can be merged as it is. Any further change needs a new approval.",
  "not-governed": "It needs no approval from Countersign.",
  "approval-needed": "Ask an approver to comment with the lines, and push nothing more.",
  "approval-expired": `The approval has expired. ${REAPPROVE}`,
  "obligation-open": "Get the required checks to succeed on this commit.",
  "no-criterion": "Take out the changes that no criterion covers, or ask an approver to allow them with the lines.",
  "no-capability": "Take out what this agent may not change, or ask a maintainer to change the policy.",
  "objective-inactive": "Ask an approver to accept an objective that names this agent, and close it from the body.",
  "digest-mismatch": `The change is not the one that was approved. ${REAPPROVE}`,
  "revision-mismatch": `The contract changed after the approval. ${REAPPROVE}`,
  "session-mismatch": `The approval belongs to an earlier session. ${REAPPROVE}`,
  denied: "Stop, and read the denial in the thread. No push lifts it.",
  "policy-invalid":
    "If this pull request changes the policy, mend that change. Otherwise ask a maintainer for the fix that the check gives.",
  "ambiguous-merge-base": "Rebase onto the base branch.",
  "rebase-needed": "Squash the branch into one commit, and rebase that onto the base branch.",
  "shared-head": "Another open pull request has this head commit. Close one of them, or get both approved.",
  "too-large": "Split it into smaller pull requests.",
  "cannot-evaluate": "Wait. The App could not read GitHub, and tries again by itself.",
};

/** What to do about the worst reason, which comes first. A denial outranks the rest, since no other step helps. */
export function nextStep(reasons: string[]): string {
  const code = reasons.includes("denied") ? "denied" : reasons[0];
  return STEPS[code as ReasonCode] ?? "Read the check.";
}
