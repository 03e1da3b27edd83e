import { type Account, isAmong } from "../ids.ts";
import type { Policy } from "../policy/policy.ts";
import type { Decision } from "../thread/result.ts";
import type { Execution, Proposal, StoredPullRequest } from "../thread/state.ts";
import type { Assessment } from "./assess.ts";
import { ALLOW_BUTTON, type Standing } from "./standing.ts";
import { isUnasked, type ReasonCode, type Verdict } from "./verdict.ts";

export const PRINTED_DIGITS = 16;

/** How to name the current digest and revision: 16 digits, or all of them where 16 would fit another digest too. */
export function printReference({ digest, digests, revision }: Proposal): string | null {
  if (digest === null) return null;
  const prefix = digest.slice(0, PRINTED_DIGITS);
  return `${digests.some((other) => other !== digest && other?.startsWith(prefix)) ? digest : prefix}@${revision}`;
}

/** The lines that approve the proposal as it stands, with the `/allow` that its overreach needs. */
export function approvalLines(proposal: Proposal, { allow }: Assessment): string[] {
  const reference = proposal.session && printReference(proposal);
  if (!reference) return [];
  return [...(allow.length > 0 ? [`/allow ${allow.join(" ")}`] : []), `/approve ${reference}`];
}

/** What a check offers to a person who wants to let a proposal through. */
export interface NextStep {
  lines: string[];
  button: NonNullable<Standing["button"]>;
  /** The lines accept an objective, and approve nothing. */
  objective?: true;
  /** Where the policy has keys, the thread for which those who have one sign. */
  signIn?: string;
}

export const NO_STEP: NextStep = { lines: [], button: false };

/** Each approver gets the button that allows, so that the permission does not hang on whoever was first. */
export function nextStep(proposal: Proposal, { verdict, assessment, contract }: Decision): NextStep {
  if (verdict.outcome === "success") return NO_STEP;
  const lines = approvalLines(proposal, assessment);
  const short = verdict.shortfalls.length > 0;
  const signIn = signingThread(proposal, contract.policy);
  const step = { lines, ...(signIn && { signIn }) };
  if (assessment.overreach.length === 0) return { ...step, button: short };
  return { ...step, button: assessment.unasked && (short || verdict.reasons.some(isUnasked)) && ALLOW_BUTTON };
}

const PAST_APPROVING: ReasonCode[] = ["too-large", "call-denied", "policy-invalid"];

/** `onIssue` says that its thread is one on which an objective can be accepted. */
export function nextStepToRun(execution: Execution, decision: Decision, onIssue: boolean): NextStep {
  if (decision.verdict.reasons.some(({ code }) => PAST_APPROVING.includes(code))) return NO_STEP;
  // No approval would clear it, and accepting an objective starts a revision that today's line does not name.
  if (onIssue && decision.verdict.reasons.some(({ code }) => code === "objective-inactive"))
    return { lines: ["/objective"], button: false, objective: true };
  const { button, ...step } = nextStep(execution, decision);
  // GitHub shows no button on a run in progress.
  return { ...step, button: !execution.unfinished && isAsking(execution) && button };
}

/** Whether people are still asked to read an execution's arguments. */
export function isAsking({ stage, denials }: Execution): boolean {
  return stage === "pending" && denials.length === 0;
}

const LOSSES: ReasonCode[] = ["digest-mismatch", "revision-mismatch", "session-mismatch", "approval-expired"];

/** The lost approvals that a verdict rests on, each with whether it is the first that its giver has lost here. */
export function lostApprovals(
  { approvals, told }: Pick<StoredPullRequest, "approvals" | "told">,
  { reasons }: Verdict,
): { lost: { by: Account; comment: string; first: boolean }[]; told: StoredPullRequest["told"] } {
  const losers = reasons.flatMap((reason) => (LOSSES.includes(reason.code) && "by" in reason ? reason.by : []));
  const now = { ...told };
  const lost = approvals
    .filter(({ by, waives }) => waives === null && isAmong(losers, by))
    .map(({ by, comment }) => {
      const last = now[by.id];
      const first = last === undefined || (last.comment === comment && last.first);
      now[by.id] = { comment, first };
      return { by, comment, first };
    });
  return { lost, told: now };
}

export function signingThread({ id }: Proposal, { approvers }: Policy): string | undefined {
  return approvers.keys && id.split("/")[2];
}
