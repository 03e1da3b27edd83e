import { isWithheld } from "../action/action.ts";
import { canonicalJson } from "../digest.ts";
import type { Account, Digest, SessionId } from "../ids.ts";
import type { EventOf } from "../ledger/events.ts";
import { bearsOn, editBetween, involvedIn } from "../policy/bearing.ts";
import { usesOwners } from "../policy/codeowners.ts";
import type { Contract } from "../policy/contract.ts";
import { unlistedAgents } from "../policy/in-force.ts";
import { mismatches } from "../verdict/binding.ts";
import { isApprovalKey } from "./command.ts";
import { contractOf, keepContract, termsKey, viewDespiteLimits } from "./judge.ts";
import { linkObjectives } from "./objective.ts";
import type { Execution, Executor, Fate, Frozen, Proposal, PullRequest } from "./state.ts";
import { hasRun, isPending, isResting, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

// All that ends a session, starts a revision or changes a digest is here, and each voids what no longer matches.

/** A pull request's session ends when it is closed or merged. */
export const endWithPullRequest: (t: Transition, of: PullRequest, cause: "closed" | "merged") => void = endSession;

/** So it does when the policy releases it from the gate. If it is ever governed again, it starts afresh. */
export function release(t: Transition, pullRequest: PullRequest): void {
  pullRequest.approvals = [];
  endSession(t, pullRequest, "released");
  t.record(pullRequest, { type: "released" });
  Object.assign(pullRequest, { governed: null, agent: null, digest: null, digests: [] });
}

/** It also ends on a reopening, and when another agent than its own is among those who have been `active`. */
export function endIfHandedOn(t: Transition, pullRequest: PullRequest, active: Account[]): void {
  if (t.thread.reopened !== pullRequest.reopened) endSession(t, pullRequest, "reopened");
  if (active.some(({ id }) => id !== pullRequest.agent?.id)) endSession(t, pullRequest, "taken-over");
  pullRequest.reopened = t.thread.reopened;
  pullRequest.agent = active.at(-1) ?? pullRequest.agent;
}

/** An execution's session goes on if the same account asks again in the same way. False if it has to start anew. */
export function joinSession(t: Transition, execution: Execution, by: Account, { kind }: Executor): boolean {
  if (isPending(execution) && execution.author?.id === by.id && execution.executor.kind === kind) return true;
  endSession(t, execution, "taken-over");
  return false;
}

/** A pending execution ends once its arguments are redacted or its thread has been closed, and else gets today's contract. */
export function resume(t: Transition, execution: Execution): void {
  if (isWithheld(t.action(execution.digest as Digest))) conclude(t, execution, { kind: "redacted" });
  else if (lostItsThread(t, execution) && isResting(execution)) endRepeats(t, execution);
  else if (lostItsThread(t, execution)) conclude(t, execution, { kind: "closed" });
  else renew(t, execution);
}

/** Whether its thread has been closed since its session began, even if it is open again. */
export function lostItsThread({ thread }: Transition, { endsWithThread, reopened }: Frozen<Execution>): boolean {
  return endsWithThread && (!thread.open || thread.reopened !== reopened);
}

export function resumePending(t: Transition): void {
  for (const execution of t.pending) resume(t, t.edit(execution));
}

/**
 * It also ends once it has met any other `Fate`: it has run, or cannot. Approvals that were used are dropped, so that the
 * next session does not show them as lost.
 */
export function conclude(t: Transition, execution: Execution, fate: Fate): void {
  const used = execution.stage === "claimed";
  if (used) execution.approvals = [];
  execution.stage = hasRun(fate) ? "consumed" : "ended";
  execution.fate = fate;
  t.record(execution, { type: "concluded", digest: execution.digest, fate });
  endSession(t, execution, used ? "executed" : "closed");
}

/** A call that has run is over once it may not repeat. Nobody waits for it, so nobody is asked again. */
export function endRepeats(t: Transition, execution: Execution): void {
  Object.assign(execution, { stage: "consumed", fate: { kind: "handed-over" }, approvals: [] });
  endSession(t, execution, "executed");
}

function endSession(t: Transition, proposal: Proposal, cause: EventOf<"session-ended">["cause"]): void {
  if (proposal.session === null) return;
  t.record(proposal, { type: "session-ended", session: proposal.session, cause });
  proposal.session = null;
  if (cause !== "merged" && cause !== "executed") voidAgainst(t, proposal, proposal.digest);
}

/** An execution works under the objective of its issue, or under those of its pull request. */
export function renew(t: Transition, execution: Execution): void {
  linkObjectives(t, execution, t.thread.pullRequest?.objectives ?? [t.thread.number]);
  revise(t, execution);
}

/** Puts the contract as it now stands in force, in a new session if there is none. Together they cost one revision. */
export function revise(t: Transition, proposal: Proposal): void {
  const now = contractOf(t, proposal);
  const contract = keepContract(t, now);
  if (proposal.session !== null && contract === proposal.contract) return;
  const earlier = proposal.session && proposal.contract && t.contract(proposal.contract);
  if (earlier && isSameTo(t, proposal, earlier, now)) restate(t, proposal, earlier, contract);
  else startRevision(t, proposal, contract);
}

/** Whether the contracts differ only in entries of the policy that do not bear on the proposal. */
function isSameTo(t: Transition, proposal: Proposal, earlier: Contract, now: Contract): boolean {
  const { contract, digest } = proposal;
  const terms = ({ objectives, amendments }: Contract): string => canonicalJson([objectives, amendments]);
  if (digest === null || terms(earlier) !== terms(now)) return false;
  const edit = t.context.remember(`edit ${contract} ${termsKey(now)}`, () => editBetween(earlier.policy, now.policy));
  if (edit === null) return false;
  const involved = involvedIn(proposal);
  const key = `bearing ${JSON.stringify([contract, termsKey(now), digest, involved])}`;
  const unrelated = !t.context.workOut(key, bearsOn(edit, t.action(digest), involved));
  return unrelated && !losesOwner(t, proposal, unlistedAgents(now.policy, earlier.policy));
}

/** Whether an admin may now stand in for its code owners because these accounts have been listed as agents. */
function losesOwner(t: Transition, proposal: Proposal, listed: number[]): boolean {
  if (listed.length === 0 || !usesOwners(t.policyFor(proposal))) return false;
  return viewDespiteLimits(t, proposal).owners.some(
    ({ source, pool: { users, teams } }) =>
      source.kind === "owners" && source.standIn && (teams.length > 0 || listed.some((id) => users.includes(id))),
  );
}

/** Lets the revision go on under the edited policy. */
function restate(t: Transition, proposal: Proposal, earlier: Contract, contract: Digest): void {
  proposal.contract = contract;
  proposal.outdated = proposal.digests.filter((other) => other !== null).filter((other) => other !== proposal.digest);
  // What an account wrote while it was listed as an agent may not have been read yet.
  for (const id of unlistedAgents(earlier.policy, t.policyFor(proposal))) proposal.withdrawn[id] = t.context.now;
  t.record(proposal, { type: "restated", contract });
}

function startRevision(t: Transition, proposal: Proposal, contract: Digest): void {
  proposal.revision += 1;
  proposal.contract = contract;
  proposal.steadySince = t.context.now;
  delete proposal.outdated;
  if (proposal.session === null) {
    proposal.session = `${proposal.id}/${proposal.revision}` as SessionId;
    t.record(proposal, { type: "session-started", session: proposal.session, agent: proposal.agent });
  }
  t.record(proposal, { type: "revised", revision: proposal.revision, contract });
  voidAgainst(t, proposal, proposal.digest);
}

/**
 * An approval to run something may have been used since a backup, and its comment is still in the thread. With no
 * contract on record, the next pass starts a new revision, which no earlier line names.
 */
export function forgetContract(execution: Proposal): void {
  execution.contract = null;
}

/** Makes this the current digest. A line that was printed for it before an edit of the policy does not come back with it. */
export function moveTo(t: Transition, proposal: Proposal, digest: Digest | null): void {
  if (digest !== proposal.digest || proposal.steadySince === undefined) proposal.steadySince = t.context.now;
  proposal.digest = digest;
  proposal.digests = [...proposal.digests.filter((other) => other !== digest), digest];
  voidAgainst(t, proposal, digest);
  // An approval that still stands was carried over, to no path that it had not been given for.
  const { session, contract, outdated, approvals } = proposal;
  if (session && contract && digest && outdated?.includes(digest) && !approvals.some(stands))
    startRevision(t, proposal, contract);
}

/**
 * Takes note, late, of a digest that the proposal had at the time `at`. It voids what was approved by then, and any of
 * GitHub's own Approve, which counted because nothing was known to have changed.
 */
export function passedThrough(t: Transition, proposal: Proposal, digest: Digest | null, at?: number): void {
  if (!proposal.digests.includes(digest)) proposal.digests.unshift(digest);
  if (digest !== proposal.digest) proposal.steadySince = t.context.now;
  voidAgainst(t, proposal, digest, at);
}

/** Voids for good each approval, given by the time `at`, that does not hold for this digest in the session and revision in force. */
export function voidAgainst(t: Transition, proposal: Proposal, digest: Digest | null, at = Infinity): void {
  const { session, revision } = proposal;
  for (const approval of proposal.approvals.filter(
    (one) => stands(one) && (one.at <= at || isApprovalKey(one.comment)),
  )) {
    const { by, comment, binding } = approval;
    approval.lost = mismatches(binding, { digest, session, revision });
    if (!stands(approval))
      t.record(proposal, { type: "approval-lost", by, comment, binding, mismatches: approval.lost });
  }
}
