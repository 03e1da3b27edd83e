import type { Oid } from "../../core/ids.ts";
import { isAgent } from "../../core/policy/agents.ts";
import { attributeCommits } from "../../core/provenance/attribute-commits.ts";
import { addTraces, governs, type Trace, tracesOfCommit } from "../../core/provenance/governance.ts";
import { isNoCommit, type Push, pushKey } from "../../core/provenance/trail.ts";
import type { Commit } from "../../github/read-comparison.ts";
import { loadPushedCommits, type RecordedPush, savePushedCommits } from "../../store/pushed-commits.ts";
import type { Passage } from "../threads/advance.ts";
import type { Provenance } from "../threads/pull-request-state.ts";
import { addsNothing, isUpdate, onlyAdds } from "./prove-push.ts";
import { isAgentsPush } from "./unclaimed-commits.ts";

export interface Search {
  passage: Passage;
  provenance: Provenance;
  /** Every push that is known, oldest first, and the keys of those that have left their traces as the pull request's own. */
  pushes: Push[];
  own: Set<string>;
  /** Heads whose commits an earlier pass has attributed. */
  known: Oid[];
  /** No delivery tells this repository of a fork's pushes, so this pass is the one to record an agent's. */
  records: boolean;
  /** What has been found at each former head, and the commits that a record gave to an agent. */
  former: Map<Oid, Findings>;
  claimed: Set<Oid>;
}

/** A former head may turn out to have no bearing, so nothing is noted in the provenance until `keep` is called. */
interface Findings {
  traces: Trace[];
  carried: Set<Oid>;
  followed: Set<Oid>;
}

const nothing = (): Findings => ({ traces: [], carried: new Set(), followed: new Set() });

/** Adds to the provenance where the live head's commits came from. */
export async function traceHead(search: Search, head: Oid): Promise<void> {
  keep(search.provenance, await traceCommits(search, head));
}

/** The same for a head that the pull request's branch has left, once. */
export async function traceFormerHead(search: Search, head: Oid): Promise<void> {
  keep(search.provenance, await follow(search, head));
}

function keep(provenance: Provenance, { traces, carried, followed }: Findings): void {
  addTraces(provenance.traces, traces);
  provenance.carried = [...new Set([...provenance.carried, ...carried])];
  provenance.followed = [...new Set([...provenance.followed, ...followed])];
}

async function follow(search: Search, head: Oid): Promise<Findings> {
  const { provenance, former } = search;
  if (isNoCommit(head) || provenance.followed.includes(head)) return nothing();
  if (!former.has(head)) {
    // A branch can come back to a head that it has left.
    former.set(head, nothing());
    former.set(head, await traceCommits(search, head));
  }
  return former.get(head) as Findings;
}

/** Who pushed a head's commits first, anywhere, and whom they name. An update's commits stand for those that they replace. */
async function traceCommits(search: Search, head: Oid): Promise<Findings> {
  const { passage, provenance, own } = search;
  const { pass, heads, hearing } = passage;
  const { gate } = pass;
  const { policy } = pass.inForce;
  const all = new Map((await heads.pastComparison(head))?.commits.map((commit) => [commit.id, commit]));
  const { traces, carried, followed } = nothing();
  const anyGoverns = (found: Trace[]): boolean => found.some((trace) => governs(trace, policy));

  for (const { push, commits } of await groupByPush(search, [...all.values()])) {
    const found: Trace[] = [];
    addTraces(found, [...commits.flatMap(tracesOfCommit), ...(push?.inherits ?? [])]);
    const ids = commits.map(({ id }) => id);
    const foreign = push !== null && !own.has(pushKey(push));
    if (push?.by && foreign) found.push({ kind: "pushed-elsewhere", agent: push.by, commit: ids[0] as Oid });
    const suspect = push !== null && anyGoverns(unheld(found, provenance)) && !onlyAdds(push, all);
    const update = push !== null && (push.update || (suspect && (await isUpdate(gate, heads, push))));
    if (update) for (const id of ids) carried.add(id);
    else addTraces(traces, found);
    // A pull request into another branch that comes by these commits could not prove the update against its own base.
    if (update && !foreign && !hearing.proposal.governed && !anyGoverns(provenance.traces))
      pass.write((db) => savePushedCommits(db, gate.repository, { ...push, update: true }, ids));
    if (search.records && !update && push?.by && isAgent(push.by, policy))
      pass.write((db) => savePushedCommits(db, gate.repository, push, ids));

    if (push === null || !foreign || all.has(push.before) || onlyAdds(push, all)) continue;
    const replaced = await follow(search, push.before);
    if (!update && !(anyGoverns(replaced.traces) && (await addsNothing(gate, heads, push)))) continue;
    addTraces(traces, replaced.traces);
    for (const id of replaced.carried) carried.add(id);
    for (const id of replaced.followed) followed.add(id);
  }
  return { traces, carried, followed: followed.add(head) };
}

/** Those that would tell something new. An agent that is known to have pushed needs no proof for also signing its commits. */
function unheld(found: Trace[], { traces }: Provenance): Trace[] {
  const pushers = new Set(
    traces.flatMap((one) => (one.kind === "author" || one.kind === "push" ? [one.agent.id] : [])),
  );
  const known = [...traces];
  addTraces(known, found);
  return known.slice(traces.length).filter((one) => !("agent" in one && one.agent && pushers.has(one.agent.id)));
}

interface Group {
  push: RecordedPush | null;
  commits: Commit[];
}

/** A commit is in the group of each push that may have brought it. */
async function groupByPush(
  { passage, provenance, pushes, known, claimed }: Search,
  all: Commit[],
): Promise<Iterable<Group>> {
  const { pass, live, hearing } = passage;
  const carried = new Set(provenance.carried);
  const commits = all.filter(({ id }) => !carried.has(id));
  const byKey = new Map(pushes.map((push) => [pushKey(push), push]));
  const rows = await loadPushedCommits(
    pass.gate.db,
    pass.gate.repository,
    commits.map(({ id }) => id),
  );
  const recordsOf = new Map(commits.map(({ id }): [Oid, RecordedPush[]] => [id, []]));
  for (const { commit, push, brought } of rows) if (brought) recordsOf.get(commit)?.push(push);
  const firstPush = attributeCommits(all, pushes, known);
  const traced = attributeCommits(all, [], live.base === hearing.proposal.base ? provenance.followed : []);
  const isAgents = (push: RecordedPush): boolean => isAgentsPush(push, pass.inForce.policy);
  const groups = new Map<string, Group>();
  for (const commit of commits) {
    const recorded = recordsOf.get(commit.id) ?? [];
    if (recorded.some(isAgents)) claimed.add(commit.id);
    // The activity API knows of pushes whose deliveries were lost, and the records know of those that it lists no more.
    const listed = firstPush.get(commit.id);
    const first = listed && recorded.every((one) => one.at >= listed.at && pushKey(one) !== pushKey(listed));
    const sources: RecordedPush[] = recorded
      .filter((push) => isAgents(push) || !traced.has(commit.id))
      .map((push) => (push.update || push.inherits ? push : (byKey.get(pushKey(push)) ?? push)));
    if (first) sources.push(listed);
    for (const push of sources.length > 0 ? sources : [null]) {
      const key = push ? pushKey(push) : "";
      if (!groups.has(key)) groups.set(key, { push, commits: [] });
      groups.get(key)?.commits.push(commit);
    }
  }
  return groups.values();
}
