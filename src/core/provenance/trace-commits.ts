import { isAmong, type Oid } from "../ids.ts";
import { isAgent } from "../policy/agents.ts";
import { attributeCommits, isAgentsPush, onlyAdds, type RecordedPush } from "./attribute-commits.ts";
import { abridge, addTraces, anyGoverns, MAX_NAMED, type Trace } from "./governance.ts";
import type { Provenance, ProvenanceFacts, ProvenanceLookups } from "./provenance.ts";
import { identifyBots, isGoverned, isSettled } from "./provenance.ts";
import { type CommitSearch, ownPushes, type TracedPullRequest } from "./trace-pull-request.ts";
import { isNoCommit, pushKey } from "./trail.ts";

const MAX_FOLLOWED = 100;

/** What a search has found that is to go on record: which commits a push brought. */
type NewRecord = { push: RecordedPush; commits: Oid[] };

/** One run of `traceCommits`, which alone sees it change. */
interface Walk extends CommitSearch {
  facts: ProvenanceFacts;
  ask: ProvenanceLookups;
  provenance: Provenance;
  /** The keys of the pushes that have left their traces as the pull request's own. */
  own: Set<string>;
  /** What has been found at each former head. */
  former: Map<Oid, Findings>;
  /** The commits that a record gives to an agent. */
  agents: Set<Oid>;
  toRecord: NewRecord[];
}

/** A former head may turn out to have no bearing, so nothing is noted in the provenance until `keep` is called. */
interface Findings {
  traces: Trace[];
  carried: Set<Oid>;
  followed: Set<Oid>;
}

const nothing = (): Findings => ({ traces: [], carried: new Set(), followed: new Set() });

/** Adds to a pull request's traces where each of its commits came from, and those that a force-push took away. */
export function traceCommits(
  traced: Pick<TracedPullRequest, "provenance" | "pushes">,
  search: CommitSearch,
  facts: ProvenanceFacts,
  ask: ProvenanceLookups,
): { provenance: Provenance; toRecord: NewRecord[] } {
  const provenance = { ...traced.provenance };
  const pushes = ownPushes(traced.pushes);
  const own = new Set(pushes.map(pushKey));
  const walk: Walk = { ...search, facts, ask, provenance, own, former: new Map(), agents: new Set(), toRecord: [] };
  const commits = new Map(ask.comparison().commits.map((commit) => [commit.id, commit]));

  keep(provenance, traceHead(walk, facts.live.head));
  // What a force-push took away had a hand in what replaced it. The oldest push starts from what has landed.
  for (const push of pushes.filter((one) => one !== traced.pushes.founding.at(-1))) {
    if (isSettled(provenance.traces, facts)) break;
    if (!commits.has(push.before) && !onlyAdds(push, commits)) keep(provenance, follow(walk, push.before));
  }
  provenance.followed = provenance.followed.slice(-MAX_FOLLOWED);
  provenance.carried = provenance.carried.slice(-2 * commits.size - MAX_FOLLOWED);
  provenance.traces = abridge(identifyBots(provenance.traces, ask), MAX_NAMED, facts.policy);
  if (!isGoverned(provenance.traces, facts.policy)) {
    const settled = new Set([...provenance.carried, ...walk.agents]);
    provenance.passedWith = [...commits.keys()].filter((id) => !settled.has(id));
  }
  return { provenance, toRecord: walk.toRecord };
}

function keep(provenance: Provenance, { traces, carried, followed }: Findings): void {
  provenance.traces = addTraces(provenance.traces, traces);
  provenance.carried = [...new Set([...provenance.carried, ...carried])];
  provenance.followed = [...new Set([...provenance.followed, ...followed])];
}

/** Traces a head that a branch has left, once. */
function follow(walk: Walk, head: Oid): Findings {
  const { provenance, former } = walk;
  if (isNoCommit(head) || provenance.followed.includes(head)) return nothing();
  if (!former.has(head)) {
    // A branch can come back to a head that it has left.
    former.set(head, nothing());
    former.set(head, traceHead(walk, head));
  }
  return former.get(head) as Findings;
}

/** Who pushed a head's commits first, anywhere, and whom they name. An update's commits stand for those that they replace. */
function traceHead(walk: Walk, head: Oid): Findings {
  const { facts, ask, provenance, own } = walk;
  const { policy } = facts;
  const all = new Map(ask.history(head).commits.map((commit) => [commit.id, commit]));
  const governed = facts.proposal.governed !== null || anyGoverns(provenance.traces, policy);
  const { traces, carried, followed } = nothing();

  for (const { push, commits } of groupByPush(walk, head)) {
    const found = addTraces([], [...commits.flatMap((id) => all.get(id)?.traces ?? []), ...(push?.inherits ?? [])]);
    if (push === null) {
      traces.push(...found);
      continue;
    }
    const foreign = !own.has(pushKey(push));
    if (push.by && foreign) found.push({ kind: "pushed-elsewhere", agent: push.by, commit: commits[0] as Oid });
    const suspect = !onlyAdds(push, all) && anyGoverns(unheld(found, provenance), policy);
    const update = push.update || (suspect && ask.isUpdate(push));
    if (update) for (const id of commits) carried.add(id);
    else traces.push(...found);
    // A pull request into another branch that comes by these commits could not prove the update against its own base.
    if (update && !foreign && !governed) walk.toRecord.push({ push: { ...push, update: true }, commits });
    if (walk.records && !update && push.by && isAgent(push.by, policy)) walk.toRecord.push({ push, commits });

    if (!foreign || all.has(push.before) || onlyAdds(push, all)) continue;
    const replaced = follow(walk, push.before);
    if (!update && !(anyGoverns(replaced.traces, policy) && ask.addsNothing(push))) continue;
    traces.push(...replaced.traces);
    for (const id of replaced.carried) carried.add(id);
    for (const id of replaced.followed) followed.add(id);
  }
  return { traces: addTraces([], traces), carried, followed: followed.add(head) };
}

/** Those that would tell something new. An agent that is known to have pushed needs no proof for also signing its commits. */
function unheld(found: Trace[], { traces }: Provenance): Trace[] {
  const pushers = traces.flatMap((one) => (one.kind === "author" || one.kind === "push" ? [one.agent] : []));
  const fresh = addTraces(traces, found).slice(traces.length);
  return fresh.filter((one) => !("agent" in one && isAmong(pushers, one.agent)));
}

interface PushGroup {
  push: RecordedPush | null;
  commits: Oid[];
}

/** A commit is in the group of each push that may have brought it. */
function groupByPush({ facts, ask, provenance, pushes, known, agents }: Walk, head: Oid): Iterable<PushGroup> {
  const { commits, records } = ask.history(head);
  const carried = new Set(provenance.carried);
  const byKey = new Map(pushes.map((push) => [pushKey(push), push]));
  const recordsOf = new Map<Oid, RecordedPush[]>(commits.flatMap(({ id }) => (carried.has(id) ? [] : [[id, []]])));
  for (const { commit, push, brought } of records) if (brought) recordsOf.get(commit)?.push(push);
  const firstPush = attributeCommits(commits, pushes, known);
  const traced = attributeCommits(commits, [], facts.live.base === facts.proposal.base ? provenance.followed : []);
  const isAgents = (push: RecordedPush): boolean => isAgentsPush(push, facts.policy);
  const groups = new Map<string, PushGroup>();
  for (const [id, recorded] of recordsOf) {
    if (recorded.some(isAgents)) agents.add(id);
    // The activity API knows of pushes whose deliveries were lost, and the records know of those that it lists no more.
    const listed = firstPush.get(id);
    const first = listed && recorded.every((one) => one.at >= listed.at && pushKey(one) !== pushKey(listed));
    const sources: RecordedPush[] = recorded
      .filter((push) => isAgents(push) || !traced.has(id))
      .map((push) => (push.update || push.inherits ? push : (byKey.get(pushKey(push)) ?? push)));
    if (first) sources.push(listed);
    for (const push of sources.length > 0 ? sources : [null]) {
      const key = push ? pushKey(push) : "";
      if (!groups.has(key)) groups.set(key, { push, commits: [] });
      groups.get(key)?.commits.push(id);
    }
  }
  return groups.values();
}
