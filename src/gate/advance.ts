import { isAgent } from "../core/agents.ts";
import type { BindingObjective } from "../core/contract.ts";
import { governance } from "../core/governance.ts";
import type { Account, Digest } from "../core/ids.ts";
import type { ThreadNotice } from "../core/notice.ts";
import { endSession, enlist, moveTo, passedThrough } from "../core/proposal.ts";
import type { Push } from "../core/trail.ts";
import { readRequesters } from "../github/read-people.ts";
import type { LivePullRequest } from "../github/read-pull-request.ts";
import { readLayersOn } from "../github/read-stack.ts";
import { storeDelivery } from "../store/deliveries.ts";
import { enqueue } from "../store/queue.ts";
import type { Pushes } from "./follow-pushes.ts";
import type { Heads } from "./heads.ts";
import type { Hearing } from "./hearing.ts";
import type { Pass } from "./pass.ts";
import { proveUpdate } from "./prove-update.ts";
import type { PullRequestState } from "./pull-request-state.ts";
import { readChanges } from "./read-head.ts";
import { readObjectives } from "./read-objectives.ts";
import { shift } from "./shift.ts";

export interface Passage {
  pass: Pass;
  live: LivePullRequest;
  hearing: Hearing<PullRequestState>;
  heads: Heads;
  pushes: Pushes;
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
  const { pass, live, heads, pushes, hearing } = passage;
  const { proposal: state, record } = hearing;
  const lastHead = state.trail?.head;
  state.trail = pushes.trail;
  state.unexamined.push(...pushes.chain);
  state.unattributed =
    pushes.trail.undelivered.some(({ by }) => by === null) ||
    pushes.founding.some(({ by }) => by === null) ||
    state.unattributed;
  // A stack's next layer is retargeted by whoever merged the one below, and still lands where it did.
  const moved = lastHead ? live.base !== state.base : live.lastRetargeted !== null;
  const retargetedBy = redirectingAgent(passage, moved);
  if (moved || retargetedBy) await wakeLayersAbove(passage, retargetedBy);
  await noteFounders(passage);
  govern(passage, retargetedBy);
  if (!state.governed || !state.reading) {
    state.unexamined.unshift(...pushes.stray);
    return;
  }
  if (lastHead && state.digests.length > 0) heads.remember(lastHead, state.digest);
  const approved = state.approvals.findLast(({ waives }) => waives === null)?.binding.digest;
  state.reading = await readChanges(pass.gate, heads, live, state.reading, approved);
  const current = state.reading.digest ?? null;
  const chain = state.unexamined.splice(0);
  heads.remember(live.head, current);
  if (state.digests.length === 0 && chain[0]) moveTo(state, await heads.pastDigest(chain[0].before), record);
  await renewContract(passage, chain);
  for (const push of chain) {
    await hearUntil(push.at);
    const [from, to] = [state.digest, await heads.pastDigest(push.after)];
    // A comment from the same second as a push away from the current digest may have been written before that push.
    if (from === current && to !== current) hearing.doubtUntil(push.at);
    await examine(passage, push, from, to);
    await shift(passage, to);
  }
  for (const push of pushes.stray.toSorted((a, b) => a.at - b.at)) {
    // An approval from before this push has to be on record for the push to void it.
    await hearUntil(push.at);
    const to = await heads.pastDigest(push.after);
    await examine(passage, push, await heads.pastDigest(push.before), to);
    passedThrough(state, to, push.at, record);
  }
  noteRetarget(passage);
  await shift(passage, current);
}

/** An agent that has just changed where it lands: by retargeting it or a layer below it, or by stacking it. */
function redirectingAgent({ pass, live, notices }: Passage, moved: boolean): Account | null {
  const accounts = notices.flatMap((notice) => (notice.kind === "redirected" ? [notice.by] : []));
  if (moved && live.lastRetargeted?.actor) accounts.push(live.lastRetargeted.actor);
  return accounts.find((account) => isAgent(account, pass.inForce.policy)) ?? null;
}

/** The layers of a stack land where its lowest does, and GitHub announces a retarget only on that one. */
async function wakeLayersAbove({ pass, live }: Passage, by: Account | null): Promise<void> {
  const { github, repository } = pass.gate;
  for (const number of await readLayersOn(github, live.headBranch)) {
    const job = { kind: "pull-request", repository, number } as const;
    pass.write((db, now) =>
      by ? storeDelivery(db, "layer-below", job, { kind: "redirected", head: null, by }, now) : enqueue(db, job, now),
    );
  }
}

/** Those who pushed this pull request's commits before it was opened. */
async function noteFounders({ live, hearing: { proposal: state }, heads, pushes }: Passage): Promise<void> {
  if (pushes.founding.length === 0 || !state.reading?.mergeBase) return;
  const commits = new Set((await heads.comparison(live.head)).commits.map(({ id }) => id));
  const first = pushes.chain[0]?.before;
  for (const { after, by } of pushes.founding)
    if (by && (commits.has(after) || after === first)) enlist(state.pushers, by);
}

function govern(
  { pass, live, pushes, hearing: { proposal: state, record } }: Passage,
  retargetedBy: Account | null,
): void {
  if (state.governed) return;
  const pushedBy = [
    ...state.pushers,
    ...[...pushes.founding, ...state.unexamined, ...pushes.stray].map(({ by }) => by),
  ];
  const agentCommit = state.reading?.agentCommit ?? null;
  const reopenedBy = live.lastReopened?.actor ?? null;
  const traces = { author: state.author, pushedBy, retargetedBy, reopenedBy, agentCommit, branch: live.headBranch };
  state.governed = governance(traces, pass.inForce.policy);
  state.reopened = live.lastReopened?.id ?? null;
  if (state.governed) record({ type: "governed", because: state.governed });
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
  // An agent that once used the branch lends nothing to commits that are not its own.
  const founding = pushes.founding.filter(({ by }) => state.pushers.some(({ id }) => id === by?.id));
  const founders = state.revision === 0 ? [...founding.map(({ by }) => by).reverse(), state.author] : [];
  const active = agentsAmong([...founders, ...[...pushes.stray, ...chain].map(({ by }) => by)]);
  if ((live.lastReopened?.id ?? null) !== state.reopened) endSession(state, "reopened", record);
  if (active.some(({ id }) => id !== state.agent?.id)) endSession(state, "taken-over", record);
  state.reopened = live.lastReopened?.id ?? null;
  state.agent = active.at(-1) ?? state.agent;
  // The policy may have listed an earlier pusher as an agent since.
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

async function examine(
  { pass, hearing, heads }: Passage,
  push: Push,
  from: Digest | null,
  to: Digest | null,
): Promise<void> {
  const { proposal: state, record } = hearing;
  record({ type: "pushed", head: push.after, by: push.by, digest: to });
  if (push.by === null || push.by.bot || state.pushers.some(({ id }) => id === push.by?.id)) return;
  const clean =
    from !== null &&
    to !== null &&
    (from === to ||
      (await proveUpdate(pass.gate, await heads.action(from), await heads.action(to), heads.mergeBase(to))) !== null);
  if (!clean) enlist(state.pushers, push.by);
}

/** A retarget that is undone before this pass still gave the pull request another digest for a while. */
function noteRetarget({ live, hearing: { proposal: state, record } }: Passage): void {
  const moment = live.lastRetargeted;
  if (moment && moment.id !== state.retargeted && live.base === state.base)
    passedThrough(state, null, moment.createdAt, record);
  state.retargeted = moment?.id ?? null;
}
