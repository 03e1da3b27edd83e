import { type Account, type Digest, enlist, isAmong } from "../ids.ts";
import { isAgent, isTrusted } from "../policy/agents.ts";
import { excludedBy } from "../policy/approver.ts";
import { BUILT_IN_DIGEST } from "../policy/built-in-risk.ts";
import { addTraces, governance, limitsOf } from "../provenance/governance.ts";
import type { Push } from "../provenance/trail.ts";
import { keepUse, reconsider } from "./hindsight.ts";
import type { Examined, InputOf, PullRequestContext, PullRequestInput } from "./input.ts";
import { judge, takeUses, watchDeadlines } from "./judge.ts";
import { obey } from "./obey.ts";
import { linkObjectives } from "./objective.ts";
import type { Decision } from "./result.ts";
import { endIfHandedOn, endWithPullRequest, moveTo, passedThrough, release, resumePending, revise } from "./session.ts";
import { type Frozen, type PullRequest, stands } from "./state.ts";
import type { Transition } from "./transition.ts";

/** How soon to look again while GitHub may not have caught up with itself. */
const SOON = 5000;

/** Takes a pull request one step on. A verdict, and a merge that is judged, give a decision. */
export function advance(t: Transition, pullRequest: PullRequest, input: PullRequestInput): Decision | null {
  if (input.kind === "verdict") return judgeOpen(t, pullRequest, input);
  if (input.kind === "merge") return merge(t, pullRequest, input);
  if (input.kind === "provenance") govern(t, pullRequest, input);
  else if (input.kind === "contract") renewContract(t, pullRequest, input);
  else if (input.kind === "push") push(t, pullRequest, input);
  else if (input.kind === "head") reachHead(t, pullRequest, input);
  else close(t, pullRequest, input);
  return null;
}

/** Once governed, it stays so, unless the policy comes to excuse all that governed it and nobody has denied it. */
function govern(t: Transition, pullRequest: PullRequest, input: InputOf<"provenance">): void {
  const { policy } = t.context;
  const found = addTraces(
    input.provenance.traces,
    input.editsPolicy && policy.approvers.keys ? [{ kind: "policy" }] : [],
  );
  const { traces, because } = governance(found, policy);
  pullRequest.provenance = { ...input.provenance, traces };
  pullRequest.limitedAs = limitsOf(traces, policy);
  pullRequest.unattributed ||= input.unattributed;
  for (const pusher of input.pushers) enlist(pullRequest.pushers, pusher);
  if (!pullRequest.governed) {
    pullRequest.reopened = t.thread.reopened;
    if (because) t.record(pullRequest, { type: "governed", because });
  } else if (!because && pullRequest.denials.length === 0) release(t, pullRequest);
  pullRequest.governed = because ?? pullRequest.governed;
  if (!pullRequest.governed) pullRequest.postponed = [];
  const { chain, stray } = input.pushes;
  pullRequest.unexamined = [...(pullRequest.governed ? [] : stray), ...pullRequest.unexamined, ...chain];
}

/** Settles who has had a hand in it and whose session it is, and puts the contract in force. */
function renewContract(t: Transition, pullRequest: PullRequest, { pushes, links }: InputOf<"contract">): void {
  const { policy } = t.context;
  const { digestAt, requesters, atMerge } = contextOf(t);
  const { chain, stray, founding } = pushes;
  const { pushers, provenance } = pullRequest;
  pullRequest.unexamined = [];
  if (pullRequest.digests.length === 0 && chain[0]) moveTo(t, pullRequest, digestAt(chain[0].before));
  for (const doubtful of provenance?.doubtful.splice(0) ?? []) enlistUnlessIdle(t, pullRequest, doubtful);

  const agentsAmong = (accounts: (Account | null)[]): Account[] =>
    accounts.filter((account): account is Account => account !== null && isAgent(account, policy));
  const makers = (some: Push[]): (Account | null)[] => some.map(({ by, update }) => (update ? null : by));
  const founders = makers(founding).filter((by) => isAmong(pushers, by));
  const first = pullRequest.revision === 0 ? [...founders.reverse(), pullRequest.author] : [];
  const active = agentsAmong([...first, ...makers([...stray, ...chain])]);
  endIfHandedOn(t, pullRequest, active);

  // The policy may have listed an earlier pusher as an agent since, or have come to trust a bot.
  for (const bot of pullRequest.agents.filter((agent) => isTrusted(agent, policy))) enlist(pushers, bot);
  pullRequest.agents = pullRequest.agents.filter((agent) => !isTrusted(agent, policy));
  for (const agent of [...active, ...agentsAmong([pullRequest.author, ...pushers])]) enlist(pullRequest.agents, agent);
  if (excludedBy(policy).includes("requester")) for (const one of requesters()) enlist(pullRequest.requesters, one);
  if (!atMerge) linkObjectives(t, pullRequest, links);
  revise(t, pullRequest);
}

function push(t: Transition, pullRequest: PullRequest, { push, stray, current }: InputOf<"push">): void {
  const { by, at, after } = push;
  const to = contextOf(t).digestAt(after);
  // A comment from the same second as a push away from the current digest may have been written before that push.
  if (!stray && pullRequest.digest === current && to !== current) doubtUntil(t, at);
  t.record(pullRequest, {
    type: "pushed",
    head: after,
    by,
    digest: to,
    ...(!stray && toldApart(t, pullRequest, push, to)),
  });
  if (!(by?.bot && isAgent(by, t.context.policy))) enlistUnlessIdle(t, pullRequest, push);
  if (stray) passedThrough(t, pullRequest, to, at);
  else shift(t, pullRequest, to);
}

/** Whether a push is only an update, for the report. That can take requests, so it is asked only if it voids an approval. */
function toldApart(t: Transition, pullRequest: PullRequest, push: Push, to: Digest | null): { update?: boolean } {
  const { digest } = pullRequest;
  // Another agent's push has ended the session already, and voided them.
  const atStake = pullRequest.approvals.some(
    ({ waives, binding, lost }) =>
      waives === null && binding.digest === digest && lost.every(({ code }) => code !== "digest-mismatch"),
  );
  if (to === digest || !atStake || proofOfCarry(t, pullRequest, to)) return {};
  return { update: contextOf(t).addsNothing(push) && contextOf(t).digestAt(push.before) === digest };
}

/** No approval that was written by this time, and is yet to be read, can be told from one that has been voided since. */
function doubtUntil(t: Transition, at: number): void {
  t.set({ doubtedUntil: Math.max(at, t.thread.doubtedUntil ?? at) });
}

/** Whoever pushed is a pusher, unless they added nothing. */
function enlistUnlessIdle(t: Transition, { pushers }: PullRequest, push: Push): void {
  const { by } = push;
  if (by && !isAmong(pushers, by) && !contextOf(t).addsNothing(push)) pushers.push(by);
}

function reachHead(t: Transition, pullRequest: PullRequest, { digest, base, retargeted }: InputOf<"head">): void {
  if (retargeted && retargeted.id !== pullRequest.retargeted) {
    // A retarget that is undone before this pass still gave the pull request another digest for a while.
    if (base === pullRequest.base) passedThrough(t, pullRequest, null, retargeted.createdAt);
    doubtUntil(t, retargeted.createdAt);
  }
  pullRequest.retargeted = retargeted?.id ?? null;
  shift(t, pullRequest, digest);
  for (const { why, ...said } of pullRequest.postponed.splice(0)) {
    const comment = { ...said, nodeId: "", viaApp: false, commands: [] };
    const heard = { comment, intact: true, rewritten: false, receivedAt: null, revision: 0 };
    obey(t, pullRequest, { name: "deny", why }, heard);
  }
}

/** Makes `to` the current digest. Approvals are lost, unless the policy carries them over a clean merge. */
function shift(t: Transition, pullRequest: PullRequest, to: Digest | null): void {
  const proved = proofOfCarry(t, pullRequest, to);
  if (proved && to) {
    const proof = { proof: t.keep(proved), builtIn: BUILT_IN_DIGEST };
    for (const approval of approvalsOf(pullRequest)) {
      const { by, comment, binding } = approval;
      approval.binding = { ...binding, digest: to };
      t.record(pullRequest, { type: "carried-over", by, comment, from: binding, to: approval.binding, ...proof });
    }
  }
  moveTo(t, pullRequest, to);
}

function proofOfCarry(t: Transition, pullRequest: PullRequest, to: Digest | null): object | null {
  const from = pullRequest.digest;
  const carries = t.context.policy.carry_over === "clean-merge" && approvalsOf(pullRequest).length > 0;
  return carries && from && to && from !== to ? contextOf(t).carryOver(from, to) : null;
}

function approvalsOf(pullRequest: PullRequest): PullRequest["approvals"] {
  return pullRequest.approvals.filter((one) => stands(one) && one.waives === null);
}

/** Commits that were too many to read may hold an agent's. */
function needsAuthority({ governed }: Frozen<PullRequest>, { unread }: Pick<Examined, "unread">): boolean {
  return governed !== null || unread;
}

function judgeHead(t: Transition, pullRequest: PullRequest, examined: Examined, asOf?: number): Decision {
  const governed = needsAuthority(pullRequest, examined);
  const decision = judge(t, pullRequest, { head: examined.head, obstacles: examined.obstacles, governed, asOf });
  const { outcome, reasons } = decision.verdict;
  if (governed && outcome === "success") takeUses(t, pullRequest);
  pullRequest.unproved = reasons.flatMap((one) => (one.code === "obligation-open" ? [one.obligation.id] : []));
  return decision;
}

function judgeOpen(t: Transition, pullRequest: PullRequest, input: InputOf<"verdict">): Decision {
  const first = pullRequest.decided === null;
  const decision = judgeHead(t, pullRequest, input);
  pullRequest.base = input.base;
  watchDeadlines(t, pullRequest, decision);
  // A check that ends just now is announced to whoever stands at the commit, and this pull request does not yet.
  const arriving = pullRequest.obligations.length > 0 && (first || input.moved);
  if (arriving || input.lagging) t.effects.push({ kind: "look-again", at: t.context.now + SOON });
  return decision;
}

function merge(t: Transition, pullRequest: PullRequest, input: InputOf<"merge">): Decision | null {
  const decision = needsAuthority(pullRequest, input) ? recordMerge(t, pullRequest, input) : null;
  close(t, pullRequest, { merge: { by: input.merge.by, head: input.head, commit: input.merge.commit } });
  pullRequest.approvals = [];
  pullRequest.merged = true;
  t.set({ open: false });
  resumePending(t);
  return decision;
}

function recordMerge(t: Transition, pullRequest: PullRequest, input: InputOf<"merge">): Decision {
  const { head, base, merge, required } = input;
  // The verdict at the merge is recorded even if it is no news.
  pullRequest.decided = null;
  const decision = judgeHead(t, pullRequest, input, merge.at);
  const { verdict } = decision;
  const { digest, session, revision } = pullRequest;
  const binding = digest && session && { digest, session, revision };
  const authorized = verdict.outcome === "success";
  const merged = { type: "merged", ...merge, head, binding, authorized, required } as const;
  t.record(pullRequest, merged);
  pullRequest.merged = true;
  const { at, by, commit } = merge;
  if (authorized && required) keepUse(t, pullRequest, decision, { at, by, commit, run: null });
  if (authorized || !required) return decision;
  const reasons = [...new Set(verdict.reasons.map(({ code }) => code))];
  const observed = t.context.mode === "observe";
  t.record(pullRequest, { type: "bypassed", how: "merge", by, commit, digest, reasons, observed });
  if (!observed) t.announce("bypassed", { kind: "bypassed-merge", merged, base, verdict });
  return decision;
}

/** That an agent merged a pull request which was not governed is noted, once. */
function close(t: Transition, pullRequest: PullRequest, { merge }: Omit<InputOf<"close">, "kind">): void {
  if (merge?.by && !pullRequest.merged && !pullRequest.governed && isAgent(merge.by, t.context.policy)) {
    t.record(pullRequest, { type: "noted", how: "merge", by: merge.by, head: merge.head, commit: merge.commit });
    pullRequest.merged = true;
  }
  endWithPullRequest(t, pullRequest, merge ? "merged" : "closed");
  t.set({ reopenable: merge === null });
  reconsider(t, pullRequest);
}

function contextOf(t: Transition): PullRequestContext {
  return t.context.pullRequest as PullRequestContext;
}
