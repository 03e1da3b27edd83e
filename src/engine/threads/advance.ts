import type { Account, Digest, Oid } from "../../core/ids.ts";
import { isAgent, isTrusted } from "../../core/policy/agents.ts";
import type { BindingObjective } from "../../core/policy/contract.ts";
import { governance, limitsOf } from "../../core/provenance/governance.ts";
import type { Provenance } from "../../core/provenance/provenance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Push, Pushes } from "../../core/provenance/trail.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { endSession, enlist, moveTo, passedThrough } from "../../core/thread/proposal.ts";
import { readRequesters } from "../../github/people.ts";
import type { LivePullRequest } from "../ports.ts";
import type { Heads } from "../provenance/heads.ts";
import { addsNothing } from "../provenance/prove-push.ts";
import { readChanges } from "../provenance/read-head.ts";
import { traceProvenance } from "../provenance/trace-provenance.ts";
import type { Hearing } from "./hearing.ts";
import type { Pass } from "./pass.ts";
import type { PullRequestState } from "./pull-request-state.ts";
import { readObjectives } from "./read-objectives.ts";
import { shift } from "./shift.ts";

export interface Passage {
  pass: Pass;
  live: LivePullRequest;
  hearing: Hearing<PullRequestState>;
  heads: Heads;
  pushes: Pushes;
  /** What the last pass read of the head. */
  earlier: Reading | null;
  /** The deliveries that this pass answers for. */
  notices: ThreadNotice[];
  /** Given where the objectives are not to be read again. */
  objectives?: BindingObjective[];
}

/**
 * Brings an open pull request's state up to what GitHub shows. Before each push, `hearUntil` is given its time, so that
 * pushes and comments count in the order they were made.
 */
export async function advance(passage: Passage, hearUntil: (time: number) => Promise<void>): Promise<void> {
  const { pass, heads, hearing } = passage;
  const { proposal: state, record } = hearing;
  const lastHead = state.trail?.head;

  // The proofs of updates need the digests, so where those are due anyway they come first.
  if (state.governed) await readDigest(passage, lastHead);
  const traced = await traceProvenance(pass.gate, heads, pass.people, {
    ...passage,
    proposal: state,
    reading: state.reading as Reading,
    policy: pass.inForce.policy,
  });
  const { pushes } = traced;
  const provenance = { ...traced.provenance, unclaimed: traced.provenance.passedWith };
  Object.assign(passage, { pushes });
  Object.assign(state, { provenance, trail: pushes.trail, unattributed: state.unattributed || traced.unattributed });
  for (const pusher of traced.pushers) enlist(state.pushers, pusher);
  pass.write((db) => pass.gate.write(db, traced.writes));
  govern(passage, provenance);
  state.unexamined.push(...pushes.chain);
  if (!state.governed) {
    state.unexamined.unshift(...pushes.stray);
    return;
  }

  const current = await readDigest(passage, lastHead);
  const chain = state.unexamined.splice(0);
  if (state.digests.length === 0 && chain[0]) moveTo(state, await heads.pastDigest(chain[0].before), record);
  for (const push of provenance.doubtful) {
    if (!push.by || state.pushers.some(({ id }) => id === push.by?.id)) continue;
    if (!(await addsNothing(pass.gate, heads, push))) enlist(state.pushers, push.by);
  }
  provenance.doubtful = [];
  await renewContract(passage, chain);

  for (const push of chain) {
    await hearUntil(push.at);
    const [from, to] = [state.digest, await heads.pastDigest(push.after)];
    // A comment from the same second as a push away from the current digest may have been written before that push.
    if (from === current && to !== current) hearing.doubtUntil(push.at);
    await examine(passage, push, to);
    await shift(passage, to);
  }
  for (const push of pushes.stray.toSorted((a, b) => a.at - b.at)) {
    // An approval from before this push has to be on record for the push to void it.
    await hearUntil(push.at);
    const to = await heads.pastDigest(push.after);
    await examine(passage, push, to);
    passedThrough(state, to, push.at, record);
  }
  noteRetarget(passage);
  await shift(passage, current);
}

/** Reads the live head's changes, unless that has been done. */
async function readDigest(
  { pass, live, heads, earlier, hearing }: Passage,
  lastHead: Oid | undefined,
): Promise<Digest | null> {
  const state = hearing.proposal;
  const approved = state.approvals.findLast(({ waives }) => waives === null)?.binding.digest;
  state.reading = await readChanges(pass.gate, heads, live, state.reading as Reading, approved, pass.inForce.policy);
  if (lastHead && state.digests.length > 0) heads.remember(lastHead, state.digest, earlier?.mergeBase);
  heads.remember(live.head, state.reading.digest ?? null);
  return state.reading.digest ?? null;
}

/** Once governed, it stays so, unless the policy comes to excuse all that governed it and nobody has denied it. */
function govern({ pass, live, hearing: { proposal: state, record } }: Passage, provenance: Provenance): void {
  const { policy } = pass.inForce;
  const { because, traces } = governance(provenance.traces, policy);
  provenance.traces = traces;
  state.limitedAs = limitsOf(traces, policy);
  if (!state.governed) {
    state.reopened = live.lastReopened?.id ?? null;
    if (because) record({ type: "governed", because });
  } else if (!because && state.denials.length === 0) {
    state.approvals = [];
    endSession(state, "released", record);
    record({ type: "released" });
    Object.assign(state, { governed: null, agent: null, digest: null, digests: [] });
  }
  state.governed = because ?? state.governed;
}

/** Ends the session if the pull request was reopened or another agent pushed, and puts the contract in force. */
async function renewContract(
  { pass, live, pushes, hearing, objectives: fixed }: Passage,
  chain: Push[],
): Promise<void> {
  const { proposal: state, record } = hearing;
  const { policy } = pass.inForce;
  const agentsAmong = (accounts: (Account | null)[]): Account[] =>
    accounts.filter((account): account is Account => account !== null && isAgent(account, policy));
  const founding = pushes.founding.filter(({ by, update }) => !update && state.pushers.some(({ id }) => id === by?.id));
  const founders = state.revision === 0 ? [...founding.map(({ by }) => by).reverse(), state.author] : [];
  const active = agentsAmong([
    ...founders,
    ...[...pushes.stray, ...chain].map(({ by, update }) => (update ? null : by)),
  ]);
  if ((live.lastReopened?.id ?? null) !== state.reopened) endSession(state, "reopened", record);
  if (active.some(({ id }) => id !== state.agent?.id)) endSession(state, "taken-over", record);
  state.reopened = live.lastReopened?.id ?? null;
  state.agent = active.at(-1) ?? state.agent;
  // The policy may have listed an earlier pusher as an agent since, or have come to trust a bot.
  for (const bot of state.agents.filter((agent) => isTrusted(agent, policy))) enlist(state.pushers, bot);
  state.agents = state.agents.filter((agent) => !isTrusted(agent, policy));
  for (const agent of [...active, ...agentsAmong([state.author, ...state.pushers])]) enlist(state.agents, agent);
  if (policy.approvers.exclude.includes("requester")) {
    for (const requester of await readRequesters(pass.gate.github, live.number)) enlist(state.requesters, requester);
  }
  const { objectives, foreign } = fixed
    ? { objectives: fixed, foreign: [] }
    : await readObjectives(pass, state, state.claims);
  hearing.objectives = objectives;
  state.foreignClaims = foreign;
  hearing.revise();
}

async function examine({ pass, hearing, heads }: Passage, push: Push, to: Digest | null): Promise<void> {
  const { proposal: state, record } = hearing;
  const { by } = push;
  record({ type: "pushed", head: push.after, by, digest: to });
  if (by === null || (by.bot && isAgent(by, pass.inForce.policy)) || state.pushers.some(({ id }) => id === by.id))
    return;
  if (!(await addsNothing(pass.gate, heads, push))) enlist(state.pushers, by);
}

/** A retarget that is undone before this pass still gave the pull request another digest for a while. */
function noteRetarget({ live, hearing: { proposal: state, record } }: Passage): void {
  const moment = live.lastRetargeted;
  if (moment && moment.id !== state.retargeted && live.base === state.base)
    passedThrough(state, null, moment.createdAt, record);
  state.retargeted = moment?.id ?? null;
}
