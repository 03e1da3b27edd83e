import { digest } from "../../core/digest.ts";
import { GitHubError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import type { Contract } from "../../core/policy/contract.ts";
import { type PolicyInForce, policyObstacles } from "../../core/policy/in-force.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Pushes } from "../../core/provenance/trail.ts";
import type { Examined, InputOf, PullRequestContext } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { awaitsMergeRecord, isAboutPushes, stepsToHead } from "../../core/thread/order.ts";
import type { Frozen, PullRequest, StoredPullRequest } from "../../core/thread/state.ts";
import { copyOf, newPullRequest } from "../../core/thread/state.ts";
import { checkName, REQUIRED_CHECK, type Standing } from "../../core/verdict/standing.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { linkedIssues } from "../../markdown/linked-issues.ts";
import { People } from "../policy/people.ts";
import { policyBefore, readPolicy, readProposedPolicy } from "../policy/read-policy.ts";
import type { Commit, Delivery, LivePullRequest, Ports } from "../ports.ts";
import { Heads, type PullPorts } from "../provenance/heads.ts";
import { hintsFor, readHeadAhead } from "../provenance/read-ahead.ts";
import { readChanges, readCommits } from "../provenance/read-head.ts";
import { awaitUnreadPushes } from "../provenance/record-pushes.ts";
import { followPushes, heritageWrites, traceProvenance } from "../provenance/trace-provenance.ts";
import { placePullRequest, shutPullRequest } from "../publish/place.ts";
import { type Judged, pullRequestStanding } from "../publish/pull-request-standing.ts";
import { type Pass, passOver, type Visit } from "./pass.ts";

/** The notices that tell of a pull request's life, as against talk about one that merged before the App came. */
const WITNESSED: ThreadNotice["kind"][] = ["opened", "pushed", "redirected", "merged"];

/** One pass over a pull request. When in doubt the gate is shut: a pass that fails fails the check until one succeeds. */
export async function reconcilePullRequest(ports: Ports, job: ThreadJob): Promise<Commit> {
  const { github, state } = ports;
  const { number } = job;
  const reached: { head: Oid | null; name?: string; merged?: boolean } = { head: null };
  // After a merge it is too late to shut, and the check would go on saying that the App had failed.
  ports.onFailure(async (error) => (reached.merged ? [] : shutPullRequest(ports, { number, ...reached }, error)));
  const deliveries = await state.pendingDeliveries<ThreadNotice>(job);
  const notices = deliveries.map(({ notice }) => notice);
  reached.head = notices.map(headOf).findLast(Boolean) ?? null;
  const stored = await state.loadPullRequest(number);

  const people = new People(github);
  const comment = notices.findLast((notice) => notice.kind === "commented")?.comment;
  if (comment && !comment.by.bot && comment.commands.some(({ name }) => name === "approve"))
    people.expect(comment.by.login);
  const readAt = ports.now();
  const hint = reached.head ?? stored?.trail?.head ?? null;
  const leaves = (branch: string): boolean => mayLeave(branch, stored, notices);
  const live = await github.readPullRequest(number, hint, leaves, hintsFor(ports, stored, hint));
  Object.assign(reached, { head: live.head, merged: live.state === "MERGED" });

  const found = { job, live, stored, deliveries, people, layer: live.stack === "layer" };
  const merge = live.state === "MERGED" && (await visitMerge(ports, found));
  if (merge) return passOver(ports, { ...merge, readAt });
  if (live.state === "OPEN" && live.baseTip === null) throw new GitHubError("The base branch no longer exists");
  const inForce = await readPolicy(ports, live, readAt);
  reached.name = checkName(live.base, live.defaultBranch.name, inForce.policy);
  const visit = new PullRequestVisit(ports, found, inForce);
  const writes = await passOver(ports, { ...(live.state === "OPEN" ? visit.open() : visit.closed()), readAt });
  // Neither may void an approval: a merge that has closed its objectives' issues, nor an update onto a tip that was not read.
  const since = visit.lostObjective || visit.outrun ? await github.readPullRequest(number, null, leaves) : live;
  const overtaken = (visit.lostObjective && since.state === "MERGED") || since.baseTip !== live.baseTip;
  return overtaken ? [["due", [job]]] : writes;
}

/** The pull request as it stood at its merge, with the base and the policy of that moment. Null if there is nothing to record. */
async function visitMerge(ports: Ports, found: Found): Promise<Visit | null> {
  const { github, state } = ports;
  const { live, stored, deliveries } = found;
  const witnessed = deliveries.filter(({ notice }) => WITNESSED.includes(notice.kind));
  const notices = witnessed.map(({ notice }) => notice);
  if (!awaitsMergeRecord(stored, live, notices)) return null;
  const { number, head } = live;
  const plain = live.base === live.defaultBranch.name && !mayLeave(live.base, stored, notices);
  // A merged layer of a stack names the branch below it again, not the one that it landed on.
  const stacked = plain ? null : await github.readStackBranch(number);
  const base = stacked ?? (stored && (live.lastRetargeted?.id ?? null) === stored.retargeted ? stored.base : live.base);
  const merge = await github.readLanded({ number, base, head });
  const methods = { rebaseMergeAllowed: merge.method === "rebase", mergeCommitAllowed: merge.method !== "squash" };
  const landed = { ...live, ...methods, base, baseTip: merge.tip, listed: null };
  const contract = stored?.session && stored.contract ? await state.loadDocument<Contract>(stored.contract) : null;
  let inForce = await policyBefore(ports, landed, { name: base, tip: merge.tip });
  // By now the last valid policy may be the one that this merge brought.
  if (inForce.invalid && contract) inForce = { ...inForce, policy: contract.policy, digest: digest(contract.policy) };
  const atMerge = contract && { at: merge.at, objectives: contract.objectives };
  const asLanded = { ...found, live: landed, layer: base !== live.base };
  return new PullRequestVisit(ports, asLanded, inForce, atMerge).merged(merge, witnessed);
}

export function headOf(notice: ThreadNotice): Oid | null {
  return notice.kind === "pushed" ? notice.push.after : "head" in notice ? notice.head : null;
}

/** Whether a pull request that targets this branch may land on another: it last did, or it has been stacked since. */
function mayLeave(branch: string, stored: StoredPullRequest | null, notices: ThreadNotice[]): boolean {
  return (stored !== null && stored.base !== branch) || notices.some(({ kind }) => kind === "redirected");
}

/** A pull request as GitHub has it and as it was stored, and the deliveries about it. */
interface Found {
  job: ThreadJob;
  live: LivePullRequest;
  stored: StoredPullRequest | null;
  deliveries: Delivery<ThreadNotice>[];
  people: People;
  /** It lands elsewhere than on the branch that it targets. */
  layer: boolean;
}

/** Reads what has become of a pull request, and gives that to the pass as inputs. It keeps only the notes of its own. */
class PullRequestVisit {
  /** The pass has started a revision in which an objective is closed. */
  lostObjective = false;
  /** It has learnt of a push that came after the head which it read. */
  outrun = false;
  readonly #start: PullRequest;
  readonly #notes: Omit<StoredPullRequest, keyof PullRequest>;
  readonly #ports: PullPorts;
  readonly #writes: Commit = [];
  #links: number[] = [];
  #standing: Standing | null = null;

  constructor(
    ports: Ports,
    private readonly found: Found,
    inForce: PolicyInForce,
    private readonly atMerge: PullRequestContext["atMerge"] = null,
  ) {
    const { live, stored, people } = found;
    const first = { ...live, reopened: live.lastReopened?.id ?? null };
    const blank = { ...newPullRequest(ports.repository, first), trail: null, reading: null, told: {} };
    const { trail, reading, told, ...start } = stored ?? blank;
    this.#start = start;
    this.#notes = { trail, reading, told };
    const base = { name: live.base, tip: live.baseTip ?? live.defaultBranch.tip };
    const heads = new Heads(ports, base, live.listed && { listed: live.listed, known: reading }, reading?.likenesses);
    this.#ports = { ...ports, live, inForce, heads, people };
  }

  open(): Visit {
    const { live, deliveries } = this.found;
    const advance = async (pass: Pass): Promise<void> => {
      const { pushes, reading } = await this.#reachHead(pass, deliveries);
      const { governed, provenance } = pullRequestIn(pass);
      if (!governed) await awaitUnreadPushes(this.#ports, provenance?.passedWith);
      const { conflict } = reading;
      const rebaseable = conflict ? await this.#ports.github.readRebaseable(live.number, live.head) : false;
      const examined = await this.#examine(pass, reading, rebaseable === false ? null : conflict);
      this.outrun = pushes.stray.some(({ before }) => before === live.head);
      const lagging = rebaseable === null || this.outrun;
      const { decision } = await pass.take({ kind: "verdict", ...examined, moved: pushes.chain.length > 0, lagging });
      const proposal = { ...copyOf<PullRequest>(pullRequestIn(pass)), ...this.#notes };
      const closed = decision?.contract.objectives.some(({ status }) => status === "closed");
      this.lostObjective = Boolean(closed) && proposal.revision !== this.#start.revision;
      const judged = { reading, proposal, links: this.#links, decision: decision as Judged["decision"] };
      const { standing, notes, announcements } = await pullRequestStanding(this.#ports, judged);
      this.#standing = standing;
      Object.assign(this.#notes, notes);
      for (const { key, text } of announcements) pass.conversation.announce(key, text, live.nodeId);
    };
    return this.#visit(true, { taken: deliveries, hears: () => true, advance });
  }

  /** Closed, or merged with nothing left to judge. Who pushed is of use only once it is open again. */
  closed(): Visit {
    const { live, stored, deliveries } = this.found;
    // Nobody is noted for a merge from before the App came.
    const merge = live.state === "MERGED" ? { ...live.merge, by: stored && live.merge.by, head: live.head } : null;
    const taken = deliveries.filter(({ notice }) => !isAboutPushes(notice));
    const advance = async (pass: Pass): Promise<void> => void (await pass.take({ kind: "close", merge }));
    // A merged layer of a stack names the branch below it again.
    return this.#visit(false, { taken, hears: () => true, advance }, merge ? this.#start.base : live.base);
  }

  /** Until the merge the thread was open. What was said or delivered since is left to a further pass. */
  merged(merge: InputOf<"merge">["merge"], witnessed: Delivery<ThreadNotice>[]): Visit {
    const { job, live } = this.found;
    const { policy } = this.#ports.inForce;
    const advance = async (pass: Pass): Promise<void> => {
      const { reading } = await this.#reachHead(pass, witnessed, merge.at);
      const { governed, provenance } = copyOf<PullRequest>(pullRequestIn(pass));
      const examined = await this.#examine(pass, governed ? reading : { ...reading, policy: null }, reading.conflict);
      const required = checkName(live.base, live.defaultBranch.name, policy) === REQUIRED_CHECK;
      await pass.take({ kind: "merge", ...examined, merge, required });
      this.#writes.push(...(await heritageWrites(this.#ports, provenance?.traces ?? [], merge)), ["due", [job]]);
    };
    return this.#visit(true, { taken: witnessed, hears: ({ at }) => at < merge.at, advance });
  }

  #visit(open: boolean, own: Pick<Visit, "taken" | "hears" | "advance">, base = this.found.live.base): Visit {
    const { live, layer } = this.found;
    return {
      ...this.found,
      ...own,
      inForce: this.#ports.inForce,
      thread: { pullRequest: this.#start, objective: null, open, reopened: live.lastReopened?.id ?? null, layer },
      pull: { ports: this.#ports, atMerge: this.atMerge },
      save: (pass) => this.#save(pass, base),
    };
  }

  /** Accounts for every push since the last pass. The branch is often used again after a merge, so only those count that came `until` then. */
  async #reachHead(
    pass: Pass,
    deliveries: Delivery<ThreadNotice>[],
    until = Infinity,
  ): Promise<{ pushes: Pushes; reading: Reading }> {
    const ports = this.#ports;
    const { live, heads } = ports;
    const { trail, reading: earlier } = this.#notes;
    const notices = deliveries.map(({ notice }) => notice);
    let [followed, reading] = await Promise.all([followPushes(ports, trail, notices), readCommits(ports, earlier)]);
    const readDigest = async (): Promise<void> => {
      const { approvals, digest, digests } = pullRequestIn(pass);
      const approved = approvals.findLast(({ waives }) => waives === null)?.binding.digest;
      await readHeadAhead(ports, pullRequestIn(pass), reading, this.#notes);
      reading = await readChanges(ports, reading, approved);
      if (trail && digests.length > 0) heads.remember(trail.head, digest, earlier?.mergeBase);
      heads.remember(live.head, reading.digest ?? null);
    };

    // The proofs of updates need the digests, so where those are due anyway they come first.
    if (this.#start.governed) await readDigest();
    followed = { ...followed, stray: followed.stray.filter(({ at }) => at < until) };
    const search = { proposal: { ...this.#start, trail }, pushes: followed, reading, earlier };
    const { writes, ...traced } = await traceProvenance(ports, search, notices);
    const { pushes } = traced;
    this.#writes.push(...writes);
    if (ports.inForce.policy.approvers.keys && !this.#start.governed && reading.policy === undefined)
      reading = { ...reading, policy: await readProposedPolicy(ports, live, reading.mergeBase, null) };
    await pass.take({ kind: "provenance", ...traced, editsPolicy: Boolean(reading.policy) });
    if (pullRequestIn(pass).governed) {
      await readDigest();
      this.#links = linkedIssues(live.body, `${ports.github.repository.owner}/${ports.github.repository.name}`);
      const head = { digest: reading.digest ?? null, base: live.base, retargeted: live.lastRetargeted };
      for (const input of stepsToHead(pullRequestIn(pass), { pushes, links: this.#links }, head))
        await pass.take(input);
    }
    Object.assign(this.#notes, { trail: pushes.trail, reading });
    return { pushes, reading };
  }

  /** What stands in the way whatever anyone approves. */
  async #examine(pass: Pass, reading: Reading, conflict: Obstacle | null): Promise<Examined> {
    const { live, heads, inForce } = this.#ports;
    const { digest } = pullRequestIn(pass);
    const action = digest && (await heads.action(digest));
    // An invalid one is read again, since it may only have named an account that did not exist yet.
    if (reading.policy === undefined || (reading.policy && !("policy" in reading.policy)))
      reading.policy = await readProposedPolicy(this.#ports, live, reading.mergeBase, action);
    const obstacles = [...policyObstacles(inForce, action, reading.policy), reading.obstacle, conflict];
    const { head, base } = live;
    return { head, base, obstacles: obstacles.filter((one) => one !== null), unread: reading.mergeBase === null };
  }

  async #save(pass: Pass, base: string): Promise<Commit> {
    const { job, live, stored } = this.found;
    const { repository, number } = job;
    const { inForce, heads } = this.#ports;
    const pullRequest = pullRequestIn(pass);
    this.#notes.reading &&= { ...this.#notes.reading, likenesses: heads.likenesses };
    const { id, governed, objectives, obligations, unproved, provenance } = pullRequest;
    const [open, closed] = [live.state === "OPEN", live.state === "CLOSED"];
    const met = obligations.map(({ id }) => id).filter((one) => !unproved.includes(one));
    const links = [...new Set(governed ? [...this.#links, ...objectives] : [])].map((issue) => {
      const progress = !closed && objectives.includes(issue) ? { open: [...unproved], met } : null;
      return { issue, number, progress };
    });
    const index = { repository, number, thread: job.kind, open, base, policyKey: inForce.key };
    const again = { refresh: pass.refresh, unseen: stored === null };
    const writes: Commit = [...this.#writes, ["proposal", { ...pullRequest, ...this.#notes }, index]];
    // So that a late record of a commit can find it. One whose commits were never looked for has never passed with them.
    if (provenance?.searched) writes.push(["passed-commits", number, [...((open && provenance.passedWith) || [])]]);
    writes.push(["links", id, links]);
    if (closed) writes.push(["uses-released", id]);
    return [...writes, ...(await placePullRequest(this.#ports, { ...live, base }, inForce, this.#standing, again))];
  }
}

function pullRequestIn({ state }: Pass): Frozen<PullRequest> {
  return state.pullRequest as Frozen<PullRequest>;
}
