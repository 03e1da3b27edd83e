/**
 * This folder fetches what the rules in core/provenance ask for, and returns what they found as writes. `Heads` reads
 * each of a pull request's heads at most once in a pass. The repository's job records which commits each push brought.
 */

import { breathe } from "../../changes/turns.ts";
import { UNREADABLE, unless } from "../../core/errors.ts";
import { isFromFork } from "../../core/github-site.ts";
import type { Oid } from "../../core/ids.ts";
import { hasRole } from "../../core/policy/approver.ts";
import { commitTracer, heritage, type Trace } from "../../core/provenance/governance.ts";
import type { ProvenanceFacts, ProvenanceLookups } from "../../core/provenance/provenance.ts";
import { traceCommits } from "../../core/provenance/trace-commits.ts";
import { type TracedPullRequest, tracePullRequest } from "../../core/provenance/trace-pull-request.ts";
import { followTrail, type Push, type Pushes, type Trail } from "../../core/provenance/trail.ts";
import { isSameChange, isUpdate } from "../../core/provenance/updates.ts";
import type { InputOf } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { fetching, lookup } from "../lookups.ts";
import type { Commit } from "../ports.ts";
import { isAbsorbed, type PullPorts, provePush } from "./heads.ts";
import { recordUndelivered } from "./record-pushes.ts";

export function followPushes(ports: PullPorts, earlier: Trail | null, notices: ThreadNotice[]): Promise<Pushes> {
  const { github, live } = ports;
  const delivered = notices.flatMap((notice) => (notice.kind === "pushed" ? [notice.push] : []));
  const openedAt = notices.find((notice) => notice.kind === "opened")?.head ?? null;
  const activity = lookup(() => github.readActivity(live));
  return fetching(() => followTrail({ ...live, delivered, openedAt }, earlier, activity));
}

interface Given extends Pick<ProvenanceFacts, "pushes" | "reading" | "earlier"> {
  proposal: ProvenanceFacts["proposal"] & { id: string };
}

/** Finds out whose work a pull request is. `proposal` is as the last pass left it. */
export async function traceProvenance(
  ports: PullPorts,
  given: Given,
  notices: ThreadNotice[],
): Promise<Omit<TracedPullRequest, "search" | "layersAbove"> & { writes: Commit }> {
  const { live } = ports;
  const { policy } = ports.inForce;
  const doubt = `doubted/${given.proposal.id}` as const;
  const askedAt = ports.now();
  const facts: ProvenanceFacts = {
    ...given,
    live,
    policy,
    fork: isFromFork(live),
    redirectors: notices.flatMap((notice) => (notice.kind === "redirected" ? [notice.by] : [])),
    authorInDoubt: (await ports.state.loadMark(doubt)) > 0,
  };
  const ask = provenanceLookups(ports, given);

  const { search, layersAbove, ...traced } = await fetching(() => tracePullRequest(facts, ask));
  const writes = await tellLayersAbove(ports, layersAbove);
  if (facts.authorInDoubt) writes.push(["mark-dropped", doubt, askedAt]);
  if (!search) return { ...traced, writes };

  await recordUndelivered(ports, search.aside, search.pushes);
  const { provenance, toRecord } = await fetching(() => traceCommits(traced, search, facts, ask));
  for (const { push, commits } of toRecord) writes.push(["pushed-commits", push, commits]);
  // A record that was made during this pass found no pull request listed under these commits.
  if (provenance.passedWith?.length) writes.push(["due-if-agents", live.number, provenance.passedWith, policy]);
  return { ...traced, provenance, writes };
}

function provenanceLookups(ports: PullPorts, { proposal }: Given): ProvenanceLookups {
  const { github, state, live, heads, people } = ports;
  const history = lookup(async (head: Oid) => {
    const commits = (await heads.pastComparison(head))?.commits ?? [];
    const tracesOf = commitTracer(ports.inForce.policy);
    const traced = [];
    for (const commit of commits) {
      traced.push({ ...commit, traces: tracesOf(commit) });
      await breathe();
    }
    return { commits: traced, records: await state.loadPushedCommits(commits.map(({ id }) => id)) };
  });
  const updates = lookup((push: Push) => provePush(ports, isUpdate, push));
  return {
    comparison: lookup(() => heads.comparison(live.head)),
    // A head that will not be read is answered at once, so that a long run of pushes cannot keep a rule running again.
    history: (head) => (heads.mayCompare(head) ? history(head) : { commits: [], records: [] }),
    isUpdate: (push) => heads.mayCompare(push.after) && updates(push),
    addsNothing: lookup((push) => provePush(ports, isSameChange, push)),
    passedRecords: lookup(() => state.loadPushedCommits(proposal.provenance?.passedWith ?? [])),
    isAncestor: lookup(async (older, newer) => (await github.readAncestor(older, newer)) !== null),
    mergedHeads: lookup(() => github.readMergedHeads(live)),
    isAbsorbed: lookup((head) => isAbsorbed(ports, head)),
    elsewhere: lookup(async (withApp) => {
      const [app, here, fork] = await Promise.all([
        withApp ? github.readOpeningApp(live.number) : null,
        github.readLatestPushes(),
        isFromFork(live) ? github.readForkPushes(live) : [],
      ]);
      return { app, here, fork };
    }),
    stacker: lookup(() => github.readStacker(live.number)),
    canWrite: lookup(async (person) => hasRole(await people.rights(person), "write")),
    pins: lookup(state.loadPins),
  };
}

async function tellLayersAbove(ports: PullPorts, news: TracedPullRequest["layersAbove"]): Promise<Commit> {
  const { github, repository, live } = ports;
  const layers = news.length > 0 ? await github.readLayersOn(live.headBranch) : [];
  const jobs = layers.map((number) => ({ kind: "pull-request", repository, number }) as const);
  return news.flatMap(
    (one): Commit =>
      one
        ? jobs.map((job) => ["delivery", "layer-below", job, { kind: "redirected", head: null, ...one }])
        : [["due", jobs]],
  );
}

/** A merge puts an agent's bytes in new commits, which can go on into another pull request. */
export async function heritageWrites(
  ports: PullPorts,
  traces: Trace[],
  merge: InputOf<"merge">["merge"],
): Promise<Commit> {
  const { github, live, inForce } = ports;
  const { method, onto, commit, at } = merge;
  const inherits = heritage(traces, inForce.policy, merge);
  if (inherits.length === 0) return [];
  const several = method === "rebase" && live.base !== live.defaultBranch.name;
  const copies = several ? await unless(UNREADABLE, github.readComparison(onto, commit)) : null;
  const commits = copies?.commits.map(({ id }) => id) ?? [commit];
  return [
    ["pushed-commits", { before: onto, after: commit, by: null, at, inherits }, commits],
    ["holders-due", commits],
  ];
}
