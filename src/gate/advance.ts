import { isAgent } from "../core/agents.ts";
import type { Recorder } from "../core/events.ts";
import { governance } from "../core/governance.ts";
import type { Account, Digest } from "../core/ids.ts";
import { endSession, moveTo, passedThrough, revise } from "../core/proposal.ts";
import type { Push } from "../core/trail.ts";
import type { LivePullRequest } from "../github/read-pull-request.ts";
import type { Heard } from "./conversation.ts";
import type { Pushes } from "./follow-pushes.ts";
import type { Gate } from "./gate.ts";
import type { Heads } from "./heads.ts";
import { type Hearing, hear, type Outcome } from "./hear.ts";
import { Merger } from "./merger.ts";
import type { PullRequestState } from "./pull-request-state.ts";
import { readChanges } from "./read-head.ts";

export interface Passage {
  gate: Gate;
  live: LivePullRequest;
  state: PullRequestState;
  heads: Heads;
  pushes: Pushes;
  contract: Digest;
  hearing: Hearing;
  record: Recorder;
}

/** Brings an open pull request's state up to what GitHub shows, with its pushes and comments in the order they were made. */
export async function advance(passage: Passage, heard: Heard[]): Promise<Outcome[]> {
  const { gate, live, state, heads, pushes, hearing, record } = passage;
  const lastHead = state.trail?.head;
  state.trail = pushes.trail;
  state.unexamined.push(...pushes.chain);
  await noteFounders(passage);
  govern(passage);
  const outcomes: Outcome[] = [];
  const hearUntil = async (time: number): Promise<void> => {
    while (heard[0] && heard[0].comment.at < time) outcomes.push(await hear(heard.shift() as Heard, hearing));
  };
  if (state.governed && state.reading) {
    if (lastHead && state.digests.length > 0) heads.remember(lastHead, state.digest);
    state.reading = await readChanges(gate, heads, live, state.reading);
    const current = state.reading.digest ?? null;
    const chain = state.unexamined.splice(0);
    const before = await Promise.all(chain.slice(0, 1).map((push) => heads.pastDigest(push.before)));
    heads.remember(live.head, current);
    if (state.digests.length === 0 && before.length > 0) moveTo(state, before[0] ?? null, record);
    renewSession(passage, chain);
    for (const push of chain) {
      await hearUntil(push.at);
      const [from, to] = [state.digest, await heads.pastDigest(push.after)];
      // A comment from the same second as a push away from the current digest may have been written before that push.
      if (from === current && to !== current) doubt(hearing, push.at);
      await examine(passage, push, from, to);
      moveTo(state, to, record);
    }
    for (const push of pushes.stray) {
      const to = await heads.pastDigest(push.after);
      await examine(passage, push, await heads.pastDigest(push.before), to);
      passedThrough(state, to, push.at, record);
    }
    noteRetarget(passage);
    moveTo(state, current, record);
  } else {
    state.unexamined.unshift(...pushes.stray);
  }
  await hearUntil(Number.POSITIVE_INFINITY);
  return outcomes;
}

/** Those who pushed this pull request's commits before it was opened. */
async function noteFounders({ live, state, heads, pushes }: Passage): Promise<void> {
  if (pushes.founding.length === 0 || !state.reading?.mergeBase) return;
  const commits = new Set((await heads.comparison(live.head)).commits.map(({ id }) => id));
  const first = pushes.chain[0]?.before;
  for (const { after, by } of pushes.founding) if (by && (commits.has(after) || after === first)) addPusher(state, by);
}

function govern({ live, state, pushes, hearing, record }: Passage): void {
  if (state.governed) return;
  const pushedBy = [
    ...state.pushers,
    ...[...pushes.founding, ...state.unexamined, ...pushes.stray].map(({ by }) => by),
  ];
  const agentCommit = state.reading?.agentCommit ?? null;
  state.governed = governance({ author: state.author, pushedBy, agentCommit, branch: live.headBranch }, hearing.policy);
  if (state.governed) record({ type: "governed", because: state.governed });
}

/** Starts a session if there is none, the pull request was reopened or another agent pushed, and puts the contract in force. */
function renewSession({ live, state, pushes, contract, hearing, record }: Passage, chain: Push[]): void {
  const founders = state.revision === 0 ? [...pushes.founding.map(({ by }) => by).reverse(), state.author] : [];
  const agents = [...founders, ...[...pushes.stray, ...chain].map(({ by }) => by)].filter(
    (account): account is Account => account !== null && isAgent(account, hearing.policy),
  );
  if ((live.lastReopened?.id ?? null) !== state.reopened) endSession(state, "reopened", record);
  if (agents.some(({ id }) => id !== state.agent?.id)) endSession(state, "taken-over", record);
  state.reopened = live.lastReopened?.id ?? null;
  state.agent = agents.at(-1) ?? state.agent;
  revise(state, contract, state.session === null ? `${state.id}/${state.revision + 1}` : null, record);
}

async function examine(
  { gate, state, heads, record }: Passage,
  push: Push,
  from: Digest | null,
  to: Digest | null,
): Promise<void> {
  record({ type: "pushed", head: push.after, by: push.by, digest: to });
  if (push.by === null || push.by.bot || state.pushers.some(({ id }) => id === push.by?.id)) return;
  const clean =
    from !== null &&
    to !== null &&
    (from === to || (await new Merger(gate.github).isCleanUpdate(await heads.action(from), await heads.action(to))));
  if (!clean) addPusher(state, push.by);
}

function addPusher({ pushers }: PullRequestState, account: Account): void {
  if (!pushers.some(({ id }) => id === account.id)) pushers.push(account);
}

/** A retarget that is undone before this pass still gave the pull request another digest for a while. */
function noteRetarget({ live, state, record }: Passage): void {
  const moment = live.lastRetargeted;
  if (moment && moment.id !== state.retargeted && live.base === state.base)
    passedThrough(state, null, moment.createdAt, record);
  state.retargeted = moment?.id ?? null;
}

function doubt(hearing: Hearing, at: number): void {
  hearing.publications = hearing.publications.map((one) => ({ ...one, githubAt: Math.max(one.githubAt, at + 1) }));
}
