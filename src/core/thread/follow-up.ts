import { type Account, isAmong } from "../ids.ts";
import { hasRole } from "../policy/approver.ts";
import { approvalLines } from "../verdict/next-step.ts";
import type { Verdict } from "../verdict/verdict.ts";
import { type Command, type Comment, commandName, isNativeApproval } from "./command.ts";
import type { Context } from "./input.ts";
import type { CommentResult, Decision, Reply } from "./result.ts";
import { copyOf, type Frozen, type Proposal, stands, type Thread } from "./state.ts";

/** How a pass has left its thread. `decisions` are by proposal, for those that still wait or pass. */
interface Outcome {
  state: Frozen<Thread>;
  decisions: Map<string, Decision>;
}

/** What a comment's writer is told once the pass has decided, or null if they get not even a reaction. */
export function followUp(
  comment: Comment,
  result: CommentResult,
  outcome: Outcome,
  context: Context,
): CommentResult | null {
  if (comment.implied)
    return { ...result, refused: [], replies: result.replies.filter(({ kind }) => kind === "on-its-way") };
  if (result.refused.length === 0 && comment.commands.every((one) => needsNoReaction(one, outcome))) return null;
  const refused = result.refused.filter((one) => isWorthTelling(one, comment, outcome, context));
  if (refused.length === 0 && result.refused.length === comment.commands.length) return null;
  // Whoever presses a button is looking at the check.
  const approved = comment.since === undefined ? new Set(result.approved) : [];
  const missing = [...approved].flatMap((id) => stillMissing(id, comment, outcome, context) ?? []);
  return { ...result, refused, replies: [...result.replies, ...missing] };
}

/** A caller reads the check, and a reaction to each of its comments would use up what the App may post. */
function needsNoReaction(command: Command, { state }: Outcome): boolean {
  if (command.name !== "claim")
    return command.name === "done" || (command.name === "propose" && command.unfinished === true);
  return state.executions.some(({ unfinished, digest }) => unfinished && digest === command.computed);
}

/** GitHub's own Approve and a near miss may not be meant for the App, so it answers them only where that helps. */
function isWorthTelling(
  { command, refusal: { cause }, proposal = "" }: CommentResult["refused"][number],
  { by }: Comment,
  { decisions }: Outcome,
  context: Context,
): boolean {
  if (command.name !== "near-miss" && !isNativeApproval(command)) return true;
  if (["no-proposal", "not-governed", "closed", "agent", "superseded"].includes(cause)) return false;
  if (cause === "permission" && !hasRole(context.rights(by), "write")) return false;
  if (commandName(command) !== "approve") return true;
  const decision = decisions.get(proposal);
  if (!decision) return command.name === "near-miss";
  return !(decision.verdict.outcome === "success" || context.mode === "observe" || hasApproved(by, decision));
}

/** Who has no need to approve again, whether or not their approval counts. */
export function approversOf({ facts, verdict }: Decision): Account[] {
  const given = facts.approvals.filter((one) => stands(one) && one.waives === null).map((one) => one.by);
  const expired = verdict.reasons.flatMap((one) => (one.code === "approval-expired" ? one.by : []));
  return given.filter((by) => !isAmong(expired, by));
}

function hasApproved(by: Account, decision: Decision): boolean {
  return isAmong(approversOf(decision), by) && !lacksPermission(decision.verdict);
}

function lacksPermission({ reasons }: Verdict): boolean {
  return reasons.some(({ code }) => code === "no-criterion");
}

/** An approval that was lost within the pass gets no reply: the status comment tells its giver. */
function stillMissing(id: string, { key }: Comment, { state, decisions }: Outcome, { mode }: Context): Reply | null {
  const decision = decisions.get(id);
  const proposal = [state.pullRequest, ...state.executions].find((one) => one?.id === id);
  if (!decision || !proposal?.approvals.some((one) => one.comment === key && stands(one))) return null;
  const { verdict, assessment } = decision;
  if (verdict.outcome === "success" || (mode === "observe" && proposal === state.pullRequest)) return null;
  // A call's own comment says who else has to approve.
  const isCall = decision.action?.kind === "command" || decision.action?.kind === "tool";
  if (isCall && verdict.reasons.every((one) => one.code === "approval-needed" && one.uncounted.length === 0))
    return null;
  const lines = lacksPermission(verdict) ? approvalLines(copyOf<Proposal>(proposal), assessment) : [];
  return { kind: "missing", verdict: withoutWhy(verdict), lines };
}

/** A denial's reason is not copied to one more place, from which a redaction would have to remove it. */
function withoutWhy(verdict: Verdict): Verdict {
  return { ...verdict, reasons: verdict.reasons.map((one) => (one.code === "denied" ? { ...one, why: "" } : one)) };
}
