import type { Account, Oid } from "../ids.ts";
import { isAgent } from "../policy/agents.ts";
import type { Policy } from "../policy/policy.ts";
import { anyByAgent, type CommitsById, historyOf, type Linked, onlyAdds } from "./attribute-commits.ts";
import { addTraces, type Trace } from "./governance.ts";
import type { Inquiry, Provenance, ProvenanceFacts, ProvenanceLookups } from "./provenance.ts";
import { identifyBots, isGoverned, isSettled } from "./provenance.ts";
import { type Push, type Pushes, pushKey } from "./trail.ts";

/** What a pull request's own acts and pushes have shown. */
export interface TracedPullRequest {
  provenance: Provenance;
  /** With the updates marked, and without the founding pushes that had landed. */
  pushes: Pushes;
  /** Those who pushed to it before it was opened. */
  pushers: Account[];
  unattributed: boolean;
  /** What the layers above it in a stack are to hear: who redirected them, or for null only that it moved. */
  layersAbove: ({ by: Account | null } | null)[];
  /** Where to look for its commits. Null if they need no tracing. */
  search: CommitSearch | null;
}

export interface CommitSearch {
  /** Every push that is known, oldest first. */
  pushes: Push[];
  /** Those of them that went to other work in the repository. Their commits have to be on record before the search. */
  aside: Push[];
  /** Heads whose commits an earlier pass has attributed. */
  known: Oid[];
  /** No delivery tells this repository of a fork's pushes, so this pass is the one to record an agent's. */
  records: boolean;
}

/** Adds to a pull request's traces who opened it, who redirected it, and who pushed to it anything but an update. */
export function tracePullRequest(facts: ProvenanceFacts, ask: ProvenanceLookups): TracedPullRequest {
  const { live, proposal, policy } = facts;
  const inquiry = { ...facts, ask };
  const acts = traceActs(inquiry);
  const provenance = { ...(proposal.provenance ?? firstProvenance(inquiry)), stacked: live.stack !== null };
  provenance.traces = identifyBots(addTraces(provenance.traces, acts.traces), ask);

  const outdated = isOutdated(inquiry);
  if (outdated) provenance.passedWith = [];
  const comparison = outdated && facts.reading.mergeBase ? ask.comparison() : null;
  const commits = new Map(comparison?.commits.map((commit) => [commit.id, commit]));
  const { founding, shipped } = comparison ? unlandedFounding(inquiry) : { ...facts.pushes, shipped: [] };
  const pushes = tracePushes({ ...inquiry, pushes: { ...facts.pushes, founding } }, provenance, commits);
  const unattributed = ownPushes(pushes).some(({ by, update }) => by === null && !update);
  const traced = { provenance, pushes, pushers: [], unattributed, layersAbove: acts.layersAbove, search: null };
  if (!comparison) return traced;

  const { pushers, doubtful } = findFounders(pushes, commits, policy);
  provenance.doubtful = [...provenance.doubtful, ...doubtful];
  provenance.carried = [...provenance.carried, ...shipped];
  return lookAround(inquiry, { ...traced, pushers }, commits);
}

export function ownPushes({ founding, chain, stray }: Pushes): Push[] {
  return [...founding, ...chain, ...stray];
}

/**
 * Who has reopened it, or just changed where it lands: by retargeting it or a layer below it, or by stacking it. Also
 * its branch's name, and an author who has lost access.
 */
function traceActs(facts: Inquiry): Pick<TracedPullRequest, "layersAbove"> & { traces: Trace[] } {
  const { live, proposal, policy, ask } = facts;
  const { author, provenance } = proposal;
  // A stack's next layer is retargeted by whoever merged the one below, and still lands where it did.
  const moved = proposal.trail ? live.base !== proposal.base : live.lastRetargeted !== null;
  // The delivery may have been lost.
  const stacker = live.stack === "layer" && (moved || !provenance) ? ask.stacker() : null;
  const retargeter = moved ? live.lastRetargeted?.actor : null;
  const redirectors = [...facts.redirectors, stacker, retargeter].flatMap((account) => account ?? []);
  const traces = redirectors.map((agent): Trace => ({ kind: "retarget", agent }));
  if (live.lastReopened?.actor) traces.push({ kind: "reopen", agent: live.lastReopened.actor });
  // It passes ungoverned only while its author can write.
  if (author && facts.authorInDoubt && !ask.canWrite(author)) traces.push({ kind: "outsider", account: author });
  traces.push({ kind: "branch", branch: live.headBranch });

  // The layers of a stack land where its lowest does, and GitHub announces a retarget only on that one.
  const agent = redirectors.find((account) => isAgent(account, policy));
  const layersAbove: TracedPullRequest["layersAbove"] = agent ? [{ by: agent }] : moved ? [null] : [];
  // A pull request into the default branch is not asked about its stack, so the layer below it has to tell it.
  if (live.stack && !provenance?.stacked && live.headBranch === live.defaultBranch.name) layersAbove.push({ by: null });
  return { traces, layersAbove };
}

/** A state that an earlier version stored has its traces in other fields. */
function firstProvenance({ proposal, ask }: Inquiry): Provenance {
  const { author, governed, agents, pushers, unexamined } = proposal;
  const outsider = author === null || isOutsider(author, ask);
  const accounts = [...pushers, ...unexamined.flatMap(({ by }) => by ?? [])];
  const traces = addTraces(governed ? [{ ...governed, held: true }] : [], [
    ...(author ? [{ kind: "author", agent: author } as const] : []),
    ...agents.map((agent): Trace => ({ kind: "push", agent, held: true })),
    ...accounts.map((agent): Trace => ({ kind: "push", agent })),
    ...(outsider ? [{ kind: "outsider", account: author } as const] : []),
  ]);
  return { traces, outsider, carried: [], followed: [], doubtful: [], searched: null, stacked: false };
}

/** The permission API knows nothing of an app's bot. */
function isOutsider(account: Account, ask: ProvenanceLookups): boolean {
  return !account.bot && !ask.canWrite(account);
}

/** Whether its commits have to be traced again: they or the policy may differ, or one has turned out to be an agent's. */
function isOutdated({ proposal, pushes, reading, earlier, policy, ask }: Inquiry): boolean {
  const changed = !proposal.provenance || reading.key !== earlier?.key || ownPushes(pushes).length > 0;
  return changed || anyByAgent(ask.passedRecords(), policy);
}

/** Marks the pushes that are updates, where that matters, and adds the traces of the rest to the provenance. */
function tracePushes(facts: Inquiry, provenance: Provenance, commits: CommitsById): Pushes {
  const { proposal, policy, fork, ask } = facts;
  const atWork = proposal.agent ?? proposal.author;
  const trace = (push: Push): Push => {
    const { by } = push;
    const suspect = by === null || (isAgent(by, policy) && by.id !== atWork?.id);
    if (suspect && !onlyAdds(push, commits) && ask.isUpdate(push)) return { ...push, update: true };
    const left: Trace = by ? { kind: "push", agent: by } : { kind: "unattributed-push" };
    provenance.traces = addTraces(provenance.traces, [left]);
    // Anyone whom its owner lets in can push to a fork, and its owner can go on after losing access here.
    const stranger = by && fork && policy.outsiders !== "pass" && !isGoverned(provenance.traces, policy);
    if (stranger && isOutsider(by, ask) && !ask.isUpdate(push))
      provenance.traces = addTraces(provenance.traces, [{ kind: "outsider", account: by }]);
    return push;
  };
  const { trail, founding, chain, stray } = facts.pushes;
  return { trail, founding: founding.map(trace), chain: chain.map(trace), stray: stray.map(trace) };
}

/** Adds what only shows outside the pull request: the app that opened it, and the pushes to other branches. */
function lookAround(facts: Inquiry, traced: TracedPullRequest, commits: CommitsById): TracedPullRequest {
  const { live, proposal, ask } = facts;
  const { provenance } = traced;
  const { founding, chain, stray } = traced.pushes;
  const landed = facts.pushes.founding.slice(founding.length);
  const own = [...[...founding, ...landed].reverse(), ...chain, ...stray];
  const known = provenance.searched?.base === live.base ? [provenance.searched.head] : [];
  const worthwhile = !isSettled(provenance.traces, facts) || (facts.fork && !provenance.outsider);
  if (!worthwhile || known.includes(live.head))
    return { ...traced, search: { pushes: own, aside: [], known, records: false } };

  const { app, here, fork } = ask.elsewhere(provenance.searched === null && !proposal.author?.bot);
  let traces = addTraces(provenance.traces, app ? [{ kind: "app", agent: app }] : []);
  if (fork === null) traces = addTraces(traces, [{ kind: "unattributed-push" }]);
  const mine = new Map(own.map((push) => [pushKey(push), push]));
  const once = (push: Push): Push => mine.get(pushKey(push)) ?? push;
  const listed = [...here, ...(fork ?? [])].map(once);
  // A push of which there is no record has no time, and must take no commit from one that has.
  const timeOf = ({ at }: Push): number => at || Number.MAX_VALUE;
  const pushes = [...new Set([...listed, ...own])].sort((a, b) => timeOf(a) - timeOf(b));
  const settled = [live.base, live.defaultBranch.name].map((branch) => `refs/heads/${branch}`);
  const aside = here.filter(({ ref, after }) => !settled.includes(ref) && !commits.has(after)).map(once);
  return {
    ...traced,
    provenance: { ...provenance, traces, searched: { head: live.head, base: live.base } },
    unattributed: traced.unattributed || fork === null,
    search: { pushes, aside, known, records: facts.fork },
  };
}

/**
 * The pushes from before it was opened, newest first, back to the last whose commits had landed by then. `shipped` are
 * the commits that the branch still has, though a squash has landed their change.
 */
function unlandedFounding({ live, policy, pushes, ask }: Inquiry): { founding: Push[]; shipped: Set<Oid> } {
  const { founding } = pushes;
  const { commits: all, mergeBase, base } = ask.comparison();
  const ids = new Set(all.map(({ id }) => id));
  // A branch that goes on after a squash keeps its old commits, and has to merge the base to get them out of its change.
  const mayGoOn =
    all.some(({ parents }) => parents.length > 1) &&
    founding.some(({ after }) => after !== live.head && ids.has(after));
  const shipped = mayGoOn ? findShipped(all, ask) : new Set<Oid>();
  const parents = all.flatMap((commit) => (shipped.has(commit.id) ? [] : commit.parents));
  const landed = new Set([mergeBase.id, ...parents]);
  // A push that goes nowhere stands for those of which there is no record.
  const isGone = ({ before, after }: Push): boolean => before !== after && (!ids.has(after) || shipped.has(after));
  const since = (): Push[] => {
    const last = founding.findIndex((push) => isGone(push) && landed.has(push.after));
    return last < 0 ? founding : founding.slice(0, last);
  };

  // A squash or a rebase lands other commits than were pushed.
  if (since().some(isGone)) for (const head of ask.mergedHeads()) landed.add(head);
  const suspect = since().find((push) => isGone(push) && (push.by === null || isAgent(push.by, policy)));
  if (suspect && ask.isAncestor(suspect.after, base.id)) landed.add(suspect.after);
  return { founding: since(), shipped };
}

/** The commits of the last merged head that the branch still has, if the merge base has all of that head's change. */
function findShipped(commits: Linked[], ask: ProvenanceLookups): Set<Oid> {
  const [last] = ask
    .mergedHeads()
    .map((head) => ({ head, history: historyOf(head, commits) }))
    .filter(({ history }) => history.size > 0)
    .sort((a, b) => b.history.size - a.history.size);
  return last && ask.isAbsorbed(last.head) ? last.history : new Set();
}

/** Who pushed its commits before it was opened, or the commits that these replace, and the pushes that may be updates. */
function findFounders(
  { founding, chain }: Pushes,
  commits: CommitsById,
  policy: Policy,
): { pushers: Account[]; doubtful: Push[] } {
  const pushers: Account[] = [];
  const doubtful: Push[] = [];
  let replaced = false;
  for (const push of founding) {
    const { by, before, after, update } = push;
    const own = commits.has(after) || after === chain[0]?.before;
    const agent = by !== null && isAgent(by, policy.floor ?? policy);
    const adds = onlyAdds(push, commits);
    // An agent that once used the branch lends nothing to commits that are not its own.
    if (by && !update && (own || (replaced && !agent))) {
      if (adds || isAgent(by, policy)) pushers.push(by);
      else doubtful.push(push);
    }
    replaced ||= own && !adds && !commits.has(before);
  }
  return { pushers, doubtful };
}
