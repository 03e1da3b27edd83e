import { hasKey } from "../policy/agents.ts";
import { hasRole, impersonal } from "../policy/approver.ts";
import { matchCall } from "../verdict/assess.ts";
import type { AnsweringCommand, Command, CommandOf, ProposingCommand, Refusal } from "./command.ts";
import { isNativeApproval, isProposing, mayGrantIn } from "./command.ts";
import { noteOutcome } from "./hand-over.ts";
import { hearLate } from "./hindsight.ts";
import type { Heard } from "./input.ts";
import { linesOf } from "./judge.ts";
import { canDeny, isOwn, obey } from "./obey.ts";
import { isObjectiveCommand, obeyOnObjective } from "./objective.ts";
import { proposeByCommand } from "./propose.ts";
import type { CommandResult, CommentResult } from "./result.ts";
import { renew } from "./session.ts";
import { claimForClient } from "./settle.ts";
import { withSignatureWeighed } from "./signatures.ts";
import { type Execution, type Frozen, isFinished, isPending, type Proposal, type PullRequest } from "./state.ts";
import type { Transition } from "./transition.ts";

/** A comment on its way to the proposals. `opening` has the revision that each had when it began, since its own `/allow` raises that. */
type Speaking = Heard & { opening: Map<string, number> };

/** Sends each of a comment's commands to the proposals that it means, since several can share a thread. */
export function routeComment(t: Transition, heard: Heard): CommentResult {
  const response: CommentResult = { refused: [], replies: [], approved: [], refresh: false };
  const speaking = { ...heard, comment: withSignatureWeighed(t, heard.comment), opening: new Map() };
  for (const command of heard.comment.commands) {
    const { refusal, reply, proposal } = route(t, command, speaking);
    if (refusal) response.refused.push({ command, refusal, proposal });
    else if (command.name === "countersign" && command.help) response.replies.push({ kind: "help" });
    else if (command.name === "countersign") response.refresh = true;
    else if (command.name === "approve" && proposal && !reply) response.approved.push(proposal);
    if (reply) response.replies.push(reply);
  }
  return response;
}

function route(t: Transition, command: Command, heard: Speaking): CommandResult {
  // Whoever may propose is told what is wrong with a proposal, though they could not answer one.
  if (command.name === "malformed" && ["dispatch", "countersign"].includes(command.command))
    return { refusal: { cause: "malformed", problem: command.problem } };
  if (isProposing(command)) return { refusal: takeProposing(t, command, heard) };
  if (command.name === "near-miss") return pointOut(t, command, heard);
  if (isNativeApproval(command) || (command.name === "deny" && heard.comment.implied))
    return takeReview(t, command, heard);
  if (command.name === "approve" && command.reference === null && t.pending.length > 0) return refuseBare(t, heard);

  const prefix = command.name === "allow" ? prefixAfter(command, heard.comment.commands) : prefixIn(command);
  const named = prefix ? findNamed(t, prefix) : null;
  if (named && prefix) {
    const digests = [t.thread.pullRequest, ...t.thread.executions].flatMap((one) => one?.digests ?? []);
    if (new Set(digests.filter((one) => one?.startsWith(prefix))).size > 1) return { refusal: { cause: "ambiguous" } };
    hearLate(t, [named], command, heard);
    return listens(named, command) ? toExecution(t, t.edit(named), command, heard) : { refusal: { cause: "spent" } };
  }

  if (command.name === "deny" || command.name === "revoke") t.recall({ usedAfter: heard.comment.at });
  hearLate(t, [t.thread.pullRequest, ...t.thread.executions], command, heard);
  const own = toThread(t, command, heard);
  const idle = isIdle(own);
  const alone = idle && !(command.name === "allow" && prefix);
  const meant = t.thread.executions.filter((one) => listens(one, command) && concerns(command, one, alone));
  const results = meant.map((one) => toExecution(t, t.edit(one), command, heard));
  if (!idle || meant.length === 0) results.unshift(own);
  const obeyed = results.filter(({ refusal }) => !refusal);
  return obeyed.find(({ reply }) => reply) ?? obeyed[0] ?? (results.at(-1) as CommandResult);
}

/** A review's verdict is about the pull request, and never about what is proposed to run in its thread. */
function takeReview(t: Transition, command: AnsweringCommand, heard: Speaking): CommandResult {
  const { pullRequest } = t.thread;
  if (command.name === "approve" && !pullRequest?.session) return { refusal: { cause: "no-proposal" } };
  hearLate(t, [pullRequest], command, heard);
  return toThread(t, command, heard);
}

const OPENERS = ["objective", "accept", "complete", "dispatch", "countersign"];

/** What is nearly a command may be another bot's, so the App takes it up only where it is at work, or could be set to. */
function pointOut(t: Transition, { meant }: CommandOf<"near-miss">, { comment, rewritten }: Heard): CommandResult {
  const { pullRequest } = t.thread;
  const [proposal, ...others] = [...(pullRequest?.session ? [pullRequest] : []), ...t.pending].map(({ id }) => id);
  const concerned = proposal !== undefined || (!pullRequest && OPENERS.includes(meant));
  const heeded =
    concerned && !rewritten && !impersonal(comment, t.context.policy) && hasRole(t.context.rights(comment.by), "write");
  return { refusal: { cause: heeded ? "near-miss" : "no-proposal" }, ...(others.length === 0 && { proposal }) };
}

/** For the pull request or the issue itself. */
function toThread(t: Transition, command: AnsweringCommand, heard: Speaking): CommandResult {
  const pullRequest = t.thread.pullRequest && t.edit(t.thread.pullRequest);
  if (pullRequest) {
    const result = toProposal(t, pullRequest, command, heard);
    if (pullRequest.merged && pullRequest.governed && command.name !== "countersign") return afterMerge(result);
    const undecided = result.refusal?.cause === "not-governed" && t.thread.reopenable;
    return (undecided && postpone(t, pullRequest, command, heard)) || result;
  }
  if (isObjectiveCommand(command)) {
    const result = obeyOnObjective(t, command, heard);
    for (const execution of t.pending) renew(t, t.edit(execution));
    return result;
  }
  if (command.name === "malformed") return { refusal: { cause: "malformed", problem: command.problem } };
  if (command.name !== "countersign") return { refusal: { cause: "no-proposal" } };
  return hasRole(t.context.rights(heard.comment.by), "write") ? {} : { refusal: { cause: "write" } };
}

/** A no is still recorded, since it may have been written before the merge. */
function afterMerge(result: CommandResult): CommandResult {
  return result.refusal ? { ...result, refusal: { cause: "merged" } } : { ...result, reply: { kind: "too-late" } };
}

/** Keeps a denial for the reopening of a pull request that may then be governed, until its giver revokes it. */
function postpone(
  t: Transition,
  pullRequest: PullRequest,
  command: AnsweringCommand,
  { comment }: Heard,
): CommandResult | null {
  const { key, id, at, by } = comment;
  const others = pullRequest.postponed.filter((one) => one.by.id !== by.id || one.at > at);
  if (command.name === "deny" && canDeny(comment, t.context.policy)) {
    pullRequest.postponed = [...others, { key, id, at, by, why: command.why }];
    return { reply: { kind: "postponed" } };
  }
  const revokes =
    command.name === "revoke" && !command.grantsOnly && isOwn(command.login, by) && !hasKey(by, t.context.policy);
  if (!revokes || !mayGrantIn(key, t.context.policy) || others.length === pullRequest.postponed.length) return null;
  pullRequest.postponed = others;
  return {};
}

function toExecution(t: Transition, execution: Execution, command: AnsweringCommand, heard: Speaking): CommandResult {
  const result = toProposal(t, execution, command, heard);
  if (result.refusal || execution.stage !== "claimed") return result;
  // The verdict that it was claimed on no longer stands.
  execution.cleared = false;
  return { ...result, reply: { kind: "on-its-way" } };
}

function toProposal(t: Transition, proposal: Proposal, command: AnsweringCommand, heard: Speaking): CommandResult {
  const revision = heard.opening.get(proposal.id) ?? proposal.revision;
  heard.opening.set(proposal.id, revision);
  return { ...obey(t, proposal, withoutName(command, proposal), { ...heard, revision }), proposal: proposal.id };
}

/** The digest by which a denial names its proposal is no part of its reason. */
function withoutName(command: AnsweringCommand, { digests }: Proposal): AnsweringCommand {
  const prefix = prefixIn(command);
  if (command.name !== "deny" || !prefix || !digests.some((one) => one?.startsWith(prefix))) return command;
  return { ...command, why: command.why.slice(prefix.length).replace(/^(@\d+)?[:,.!]?\s*/, "") };
}

/** Anyone with write permission can propose something, and take up what they proposed. */
function takeProposing(t: Transition, command: ProposingCommand, { comment, rewritten }: Heard): Refusal | null {
  const { by } = comment;
  if (rewritten) return { cause: "edited" };
  // The permission API knows nothing of an app's bot, which can comment only where it was installed with write access.
  if (!by.bot && !hasRole(t.context.rights(by), "write")) return { cause: "write" };
  if (command.name === "dispatch" || command.name === "propose") return proposeByCommand(t, command, by);
  const named = findNamed(t, command.name === "done" ? command.digest : command.reference.prefix);
  if (!named) return { cause: "unknown-digest" };
  return command.name === "done" ? noteOutcome(t, named, command, by) : claimForClient(t, named, command, comment);
}

/** With an execution waiting, a bare `/approve` is never enough: an execution is CRITICAL, and anything else is a guess. */
function refuseBare(t: Transition, heard: Speaking): CommandResult {
  const own = toThread(t, { name: "approve", reference: null, contested: true }, heard);
  const results = isIdle(own) ? [] : [own];
  const bare = { name: "approve", reference: null, contested: results.length + t.pending.length > 1 } as const;
  for (const execution of t.pending) results.push(toExecution(t, t.edit(execution), bare, heard));
  const open = results.filter(({ refusal }) => refusal?.cause === "several");
  if (open.length === 0) return results.at(-1) as CommandResult;
  const choices = open.map(({ proposal }) => {
    const execution = t.pending.find(({ id }) => id === proposal) ?? null;
    return { execution, lines: linesOf(t, t.edit((execution ?? t.thread.pullRequest) as Frozen<Proposal>)) };
  });
  return { refusal: { cause: "several" }, reply: { kind: "choices", choices } };
}

/** Whether the answer of the pull request or the issue says that it has no proposal of its own. */
function isIdle({ refusal, reply }: CommandResult): boolean {
  const idle = ["no-proposal", "not-governed", "closed", "postponed", "merged", "too-late"];
  return idle.includes(refusal?.cause ?? reply?.kind ?? "");
}

function listens(execution: Frozen<Execution>, { name }: AnsweringCommand): boolean {
  return isPending(execution) || (!isFinished(execution) && (name === "deny" || name === "revoke"));
}

/** Whether a command that names no digest is for this execution. `idle` says that the thread has no proposal of its own. */
function concerns(command: AnsweringCommand, { name }: Frozen<Execution>, idle: boolean): boolean {
  if (command.name === "deny" || command.name === "revoke") return true;
  if (command.name === "allow") return idle ? matchCall(command.patterns, name, name) : command.patterns.includes(name);
  // These are refused, with the lines that would work.
  return idle && (command.name === "approve" || command.name === "waive" || command.name === "malformed");
}

function prefixIn(command: Command): string | null {
  if (command.name === "approve" || command.name === "waive") return command.reference?.prefix ?? null;
  return command.name === "deny" ? (/^[0-9a-f]{12,64}\b/.exec(command.why.toLowerCase())?.[0] ?? null) : null;
}

/** An `/allow` goes with the next line that names a digest, as in the blocks that the App prints, or else with the last. */
function prefixAfter(allow: Command, commands: Command[]): string | null {
  const prefixes = commands.map(prefixIn);
  return prefixes.slice(commands.indexOf(allow)).find(Boolean) ?? prefixes.findLast(Boolean) ?? null;
}

/** A proposal that is pending with this digest comes before one that only had it once. */
function findNamed(t: Transition, prefix: string): Frozen<Execution> | undefined {
  t.recall({ digest: prefix });
  const { executions } = t.thread;
  const has = ({ digest }: Frozen<Execution>): boolean => digest?.startsWith(prefix) ?? false;
  const had = ({ digests }: Frozen<Execution>): boolean => digests.some((one) => one?.startsWith(prefix));
  return t.pending.find(has) ?? executions.find(has) ?? executions.find(had);
}
