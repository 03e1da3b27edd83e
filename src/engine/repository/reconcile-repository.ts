import { landingOutdated } from "../../changes/check-landing.ts";
import { directoriesOf, missingDirectories } from "../../changes/diff-trees.ts";
import { isShared } from "../../changes/find-policy.ts";
import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import { BrokenRow, GitHubError, PutOff, unlessBroken } from "../../core/errors.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { PolicyInForce, PolicySource } from "../../core/policy/in-force.ts";
import { layersOf } from "../../core/policy/layers.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { BranchMoved, PushEffect, RepositoryNotice } from "../../core/thread/notice.ts";
import type { Proposal } from "../../core/thread/state.ts";
import { mayBeAgents } from "../../core/watch/direct-push.ts";
import type { BasePush, Touch } from "../../core/watch/touched.ts";
import {
  isTouchedByCheck,
  isTouchedByWorkflow,
  touchedByRights,
  touchOfBase,
  worthReading,
} from "../../core/watch/touched.ts";
import { fetching, lookup } from "../lookups.ts";
import { readCurrentPolicy } from "../policy/read-policy.ts";
import type { Commit, Delivery, Moved, Ports, StatePort } from "../ports.ts";
import { leavePushesUnread, recordPushes } from "../provenance/record-pushes.ts";
import { announceFloor } from "../publish/announce-floor.ts";

/**
 * The jobs that look at a repository as a whole. This one hears what happened outside any thread, and makes due the
 * threads that it touched. `direct-pushes.ts` records pushes that went round the gate, and `sweep-repository.ts` finds
 * what no webhook announced.
 */

/** GitHub does not promise that its answers about a person have changed by the time that it sends the event. */
const LAG = 60_000;

type Delivered<Kind> = Delivery<Extract<RepositoryNotice, { kind: Kind }>>;
type Concerned = (proposal: Proposal) => boolean;

export async function reconcileRepository(ports: Ports): Promise<Commit> {
  const { github, state, repository } = ports;
  // No news gets past a damaged policy or record of pushes, so each thread has to find out for itself.
  ports.onFailure(async (error) => {
    if (error instanceof BrokenRow) return [["due", await state.openThreads()]];
    return [["due", await greenPullRequests(ports)], ...(await passOnUnread(ports, await unheard(ports)))];
  });
  const deliveries = await unheard(ports);
  const notices = deliveries.map(({ notice }) => notice);
  const waiting = await recordPushes(ports, deliveries);
  const sweep = notices.some(({ kind }) => kind === "sweep");
  const moves = await findMoves(state, notices);
  if (moves.includes("policy") || moves.includes("rights"))
    await ports.commit([["mark", `rights/${repository}`, ports.now() + (moves.includes("rights") ? LAG : 0)]]);
  const [inForce, source = null] = moves.includes("policy") ? await readCurrentPolicy(ports, sweep) : [];
  // Before any stored proposal is looked at, so that no pass can slip between the two.
  const due: Job[][] = [];
  for (const moved of moves) due.push(await state.overtakenBy(moved));
  if (sweep)
    due.push(pullRequests(repository, [...(await github.readOverview()).heads.keys()]), await state.openThreads());

  const writes: Commit[] = [[["due", due.flat()]]];
  if (inForce)
    writes.push(await followPolicy(ports, inForce, source, deliveries), await tellHeirs(ports, deliveries, inForce));
  for (const delivery of deliveries) writes.push(await hear(ports, delivery));
  if (waiting.size > 0) writes.push([["later", { kind: "repository", repository }, Math.min(...waiting.values())]]);
  writes.push(
    changesIn(deliveries)
      .slice(-1)
      .map((at) => ["mark", `changed/${repository}`, at]),
  );
  return [...writes.flat(), ["handled", deliveries.filter(({ id }) => !waiting.has(id))]];
}

/** When the App has heard that rights or the policy may have changed: each time that waits unread, and the last that was read. */
export async function changesHeard({ state, repository }: Ports): Promise<number[]> {
  const unread = await state.pendingDeliveries<RepositoryNotice>({ kind: "repository", repository });
  return [...changesIn(unread), await state.loadMark(`changed/${repository}`)];
}

function changesIn(deliveries: Delivery<RepositoryNotice>[]): number[] {
  const changes = (notice: RepositoryNotice): boolean =>
    notice.kind !== "sweep" && movedBy(notice).some((moved) => moved === "policy" || moved === "rights");
  return deliveries.filter(({ notice }) => changes(notice)).map(({ receivedAt }) => receivedAt);
}

/** In place of a run that may end the process. Each thread has to find out for itself what the news would have told it. */
export async function shutRepository(ports: Ports): Promise<Commit> {
  const { state, repository } = ports;
  const deliveries = await unheard(ports);
  return [
    ["moved", "policy"],
    ["due", await state.openThreads()],
    ["mark", `rights/${repository}`, ports.now() + LAG],
    ...(await leavePushesUnread(ports, deliveries)),
    ...(await passOnUnread(ports, deliveries)),
  ];
}

function unheard({ state, repository }: Ports): Promise<Delivery<RepositoryNotice>[]> {
  return state.pendingDeliveries<RepositoryNotice>({ kind: "repository", repository });
}

/** What no pass here would find out for itself: that an author's rights are in doubt, and that heirs have news too. */
async function passOnUnread(ports: Ports, deliveries: Delivery<RepositoryNotice>[]): Promise<Commit> {
  const rights = deliveries.findLast(({ notice }) => movedBy(notice).includes("rights"));
  return [
    ...(await tellHeirs(ports, deliveries)),
    ...(rights ? await doubtRights(ports.state, null, rights.receivedAt + LAG) : []),
  ];
}

/** While the repository's news cannot be read, each green has to find out for itself, or be shut. */
async function greenPullRequests({ state }: Ports): Promise<Job[]> {
  const greens = new Set((await state.livePlaces()).filter(({ green }) => green).map(({ number }) => number));
  return (await state.openThreads()).filter((job) => job.kind === "pull-request" && greens.has(job.number));
}

async function findMoves(state: StatePort, notices: RepositoryNotice[]): Promise<Moved[]> {
  const moves = [...new Map(notices.flatMap(movedBy).map((moved) => [JSON.stringify(moved), moved])).values()];
  const others = moves.filter((moved) => typeof moved === "string" || !("checksOf" in moved));
  if (others.length === moves.length) return moves;
  // Checks start on every new commit, and count only towards obligations.
  const { lastValid } = await state.loadPolicy();
  const required = lastValid && layersOf(lastValid).some(({ obligations }) => obligations.length > 0);
  const obliged = required || (await state.activeObjectives()).length;
  return obliged ? moves : others;
}

function movedBy(notice: RepositoryNotice): Moved[] {
  if (notice.kind === "check-changed" || notice.kind === "workflow-changed") return [{ checksOf: notice.head }];
  if (notice.kind === "branch-moved") return [notice.isDefault ? "policy" : { base: notice.branch }];
  if (notice.kind === "rights-changed") return ["rights"];
  return notice.kind === "sweep" || notice.kind === "organization-policy" ? ["policy"] : [];
}

/** Makes due what was judged under another policy, and hands on those of these pushes that may be an agent's. */
export async function followPolicy(
  ports: Ports,
  inForce: PolicyInForce,
  source: PolicySource | null,
  deliveries: Delivery<RepositoryNotice>[],
): Promise<Commit> {
  const { state, repository } = ports;
  // The sweep looks back as far as this, though it may not reach the repository for a while.
  await watchedSince(ports);
  const writes: Commit = [
    ["due", await state.openThreads(inForce.key)],
    ...(await announceFloor(ports, inForce, source)),
  ];
  for (const { id, notice, receivedAt } of deliveries) {
    if (notice.kind !== "branch-moved" || !notice.isDefault) continue;
    const unlistedAt = await state.loadMark(`unlisted/${repository}/${notice.by.id}`);
    if (mayBeAgents(notice.by, inForce.policy, unlistedAt, receivedAt))
      writes.push(["delivery", id, { kind: "pushes", repository }, { ...notice, effect: null }]);
  }
  return writes;
}

/** Since when this installation has watched the repository's pushes and runs. The first call starts that. */
export async function watchedSince({ github, state, repository, commit, now }: Ports): Promise<number> {
  const mark = `watched/${github.repository.installation}/${repository}` as const;
  if ((await state.loadMark(mark)) === 0) await commit([["mark", mark, now()]]);
  return state.loadMark(mark);
}

/** A policy that is required, or for all that is known could be, is news to every repository. */
async function tellHeirs(
  { github, state }: Ports,
  deliveries: Delivery<RepositoryNotice>[],
  inForce?: PolicyInForce,
): Promise<Commit> {
  // One that was renamed unheard still has the name here, and the two must not tell each other for ever.
  const id = deliveries.findLast(
    ({ notice }) => notice.kind !== "organization-policy" && movedBy(notice).includes("policy"),
  )?.id;
  if (id === undefined || !isShared(github.repository)) return [];
  const heirs = await state.heirsOf(github.repository);
  const notice = { kind: "organization-policy" } as const;
  const binds = !inForce || inForce.invalid || inForce.policy.required;
  return heirs
    .filter(({ apart }) => binds || !apart)
    .map(({ id: repository }) => ["delivery", id, { kind: "repository", repository }, notice]);
}

async function hear(ports: Ports, delivery: Delivery<RepositoryNotice>): Promise<Commit> {
  const { state, repository } = ports;
  const { id, notice, receivedAt } = delivery;
  switch (notice.kind) {
    case "sweep":
    case "tag-pushed":
    case "organization-policy":
      return [];
    case "branch-moved":
      return [["due", pullRequests(repository, await touchedByBase(ports, notice))]];
    case "rights-changed":
      return doubtRights(state, notice.account, receivedAt + LAG);
    case "dispatch-seen":
      return [["hint", id, notice, receivedAt]];
    case "button":
      return pressButton(ports, { ...delivery, notice });
    case "rerun":
      return [
        ["checks-forgotten", notice.head],
        ["due", await standingAt(ports, notice.head)],
      ];
    case "check-changed":
      return [["due", await standingAt(ports, notice.head, (proposal) => isTouchedByCheck(proposal, notice))]];
    case "workflow-changed":
      return [
        ["due", await state.together((state) => touchedByWorkflow({ ...ports, state }, notice.head, notice.ended))],
      ];
  }
}

export function pullRequests(repository: number, numbers: number[]): Job[] {
  return numbers.map((number) => ({ kind: "pull-request", repository, number }));
}

/** Each thread that the change could turn is read now, and again at `settled`. */
async function doubtRights(state: StatePort, account: number | null, settled: number): Promise<Commit> {
  const { lastValid } = await state.loadPolicy();
  const [threads, writes]: [Job[], Commit] = [[], []];
  for await (const { proposal, thread } of state.openProposals()) {
    const through = proposal && touchedByRights(proposal, account, lastValid);
    if (proposal && !through) continue;
    if (proposal && through === "author") writes.push(["mark", `doubted/${proposal.id}`, settled]);
    writes.push(["later", thread, settled]);
    threads.push(thread);
  }
  return [...writes, ["due", threads]];
}

/** Hands the press to its thread as the comment that it stands for. */
async function pressButton(ports: Ports, { id, notice, receivedAt }: Delivered<"button">): Promise<Commit> {
  const { state, repository } = ports;
  const { head: commit, thread: number } = notice;
  const [standing] = await state.findStandings({ repository, commit, number });
  const known = standing && (await state.threadJobOf(standing.proposal));
  const job = known ?? { kind: "pull-request", repository, number };
  const at = Math.max(receivedAt - (receivedAt % 1000), notice.comment.at + 1000);
  return [["delivery", id, job, { kind: "commented", comment: { ...notice.comment, at } }, receivedAt]];
}

/** The jobs of what stands at a commit. With `concerned`, only of such proposals. */
async function standingAt({ state, repository }: Ports, commit: Oid, concerned?: Concerned): Promise<Job[]> {
  const jobs: Job[] = [];
  const standings = await state.findStandings({ repository, commit, unsettled: concerned && true });
  for (const { number, proposal, name } of standings) {
    if (concerned && !(await mayConcern(state, proposal, concerned))) continue;
    // A run that was only noted has no thread.
    if (number === 0) jobs.push({ kind: "check", repository, commit, name });
    else jobs.push((await state.threadJobOf(proposal)) ?? { kind: "pull-request", repository, number });
  }
  return jobs;
}

/** True too of a proposal whose row is damaged, since its own job has to fail its check. */
async function mayConcern(state: StatePort, id: string, concerned: Concerned): Promise<boolean> {
  return (await unlessBroken(state.loadProposal(id).then((stored) => stored !== null && concerned(stored)))) ?? true;
}

/** A pass that is under way at this commit is repeated whatever it last found, so the queue is read with the standings. */
async function touchedByWorkflow({ state, repository }: Ports, head: Oid, ended: boolean): Promise<Job[]> {
  const jobs: Job[] = [];
  const standings = await state.findStandings({ repository, commit: head, unsettled: true });
  for (const { proposal, standing, live } of standings) {
    const waits = live && (await mayConcern(state, proposal, ({ obligations }) => obligations.length > 0));
    const job = waits && (await state.threadJobOf(proposal));
    if (job && (isTouchedByWorkflow(standing, ended) || (await state.anyQueued([job])))) jobs.push(job);
  }
  return jobs;
}

/**
 * The open pull requests whose verdict a push to their base could change. However many are open, this costs one
 * request, for the folders that their next pass needs.
 */
async function touchedByBase(ports: Ports, { branch, by, before, after, effect }: BranchMoved): Promise<number[]> {
  if (effect?.shapes) {
    // Saves later passes from asking GitHub what these commits changed.
    const commits = effect.shapes.map((shape, index) => ({ id: effect.commits[index] as Oid, shape }));
    await ports.commit([["span", { before, after, tree: effect.tree, commits }]]);
  }
  try {
    return await ports.paced({ need: "doubt", account: by.id }, () => findTouched(ports, branch, effect));
  } catch (error) {
    if (!(error instanceof GitHubError) || (error.pause !== null && !(error instanceof PutOff))) throw error;
    // Anyone can push a tree that cannot be read, and all of the repository's other news waits in the same job.
    return findTouched(ports, branch, null);
  }
}

async function findTouched(ports: Ports, branch: string, effect: PushEffect | null): Promise<number[]> {
  const touchOf = effect && testOf(ports, effect);
  const touched: Record<Touch, number[]> = { verdict: [], advice: [], none: [] };
  for await (const { proposal, thread } of ports.state.openPullRequestsInto(branch)) {
    const reading = proposal?.reading;
    const found = touchOf && reading && (await unlessBroken(touchOf(reading)));
    touched[found ?? "verdict"].push(thread.number);
  }
  return worthReading(touched);
}

function testOf({ objects, state }: Ports, effect: PushEffect): (reading: Reading) => Promise<Touch> {
  const push: BasePush = {
    commits: new Set(effect.commits),
    added: new Set(effect.added),
    removed: new Set(effect.removed),
    filled: new Set(effect.added.flatMap(directoriesOf)),
    shapes: effect.shapes && new Set(effect.shapes),
  };
  const emptied = lookup(async () => {
    await objects.readPushAhead(effect.tree, effect.commits);
    return missingDirectories(objects, effect.tree, effect.removed);
  });
  return (reading) => {
    const facts = {
      emptied,
      changes: lookup(async (digest: Digest) => (await state.loadDocument<PullRequestAction>(digest)).changes),
      landingOutdated: lookup(() => landingOutdated(objects, reading, effect.tree)),
    };
    return fetching(() => touchOfBase(reading, push, facts));
  };
}
