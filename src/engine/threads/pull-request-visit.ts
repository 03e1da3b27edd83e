import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import { type Branch, type PolicyInForce, policyObstacles } from "../../core/policy/in-force.ts";
import type { Provenance } from "../../core/provenance/provenance.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Pushes } from "../../core/provenance/trail.ts";
import type { Examined, InputOf, PullRequestContext } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { stepsToHead } from "../../core/thread/order.ts";
import type { Decision } from "../../core/thread/result.ts";
import type { Frozen, PullRequest, StoredPullRequest } from "../../core/thread/state.ts";
import { copyOf, newPullRequest } from "../../core/thread/state.ts";
import { checkName, REQUIRED_CHECK, type Standing } from "../../core/verdict/standing.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { linkedIssues } from "../../markdown/linked-issues.ts";
import type { People } from "../policy/people.ts";
import { readProposedPolicy } from "../policy/read-policy.ts";
import type { Commit, Delivery, LivePullRequest, Ports, Write } from "../ports.ts";
import { Heads } from "../provenance/heads.ts";
import { readChanges, readCommits } from "../provenance/read-head.ts";
import { followPushes, heritageWrites, passedCommitWrites, traceProvenance } from "../provenance/trace-provenance.ts";
import { placePullRequest } from "../publish/place.ts";
import { pullRequestStanding } from "../publish/standings.ts";
import type { Pass, Visit } from "./pass.ts";

/** A pull request as GitHub has it and as it was stored, and the deliveries about it. */
export interface Found {
  job: ThreadJob;
  live: LivePullRequest;
  stored: StoredPullRequest | null;
  deliveries: Delivery<ThreadNotice>[];
  people: People;
}

/** Reads what has become of a pull request, and gives that to the pass as inputs. It keeps only the notes of its own. */
export class PullRequestVisit {
  readonly #start: PullRequest;
  readonly #notes: Omit<StoredPullRequest, keyof PullRequest>;
  readonly #base: Branch;
  readonly #heads: Heads;
  readonly #writes: Commit = [];
  #links: number[] = [];
  #standing: Standing | null = null;

  constructor(
    private readonly ports: Ports,
    private readonly found: Found,
    private readonly inForce: PolicyInForce,
    private readonly atMerge: PullRequestContext["atMerge"] = null,
  ) {
    const { live, stored } = found;
    const first = { ...live, reopened: live.lastReopened?.id ?? null };
    const blank = { ...newPullRequest(ports.repository, first), trail: null, reading: null, told: {} };
    const { trail, reading, told, ...start } = stored ?? blank;
    this.#start = start;
    this.#notes = { trail, reading, told };
    this.#base = { name: live.base, tip: live.baseTip ?? live.defaultBranch.tip };
    this.#heads = new Heads(ports, this.#base, live.listed && { listed: live.listed, known: reading });
  }

  open(): Visit {
    const { live, deliveries } = this.found;
    const advance = async (pass: Pass): Promise<void> => {
      const { pushes, reading } = await this.#reachHead(pass, deliveries);
      const { conflict } = reading;
      const rebaseable = conflict ? await this.ports.github.readRebaseable(live.number, live.head) : false;
      const examined = await this.#examine(pass, reading, rebaseable === false ? null : conflict);
      const lagging = rebaseable === null || pushes.stray.some(({ before }) => before === live.head);
      const { decision } = await pass.take({ kind: "verdict", ...examined, moved: pushes.chain.length > 0, lagging });
      await this.#show(pass, reading, decision as Decision);
    };
    return this.#visit(true, { taken: deliveries, hears: () => true, advance });
  }

  /** Closed, or merged with nothing left to judge. Who pushed is of use only once it is open again. */
  closed(): Visit {
    const { live, stored, deliveries } = this.found;
    // Nobody is noted for a merge from before the App came.
    const merge = live.state === "MERGED" ? { ...live.merge, by: stored && live.merge.by, head: live.head } : null;
    const taken = deliveries.filter(({ notice }) => notice.kind !== "pushed" && notice.kind !== "opened");
    const advance = async (pass: Pass): Promise<void> => void (await pass.take({ kind: "close", merge }));
    // A merged layer of a stack names the branch below it again.
    return this.#visit(false, { taken, hears: () => true, advance }, merge ? this.#start.base : live.base);
  }

  /** Until the merge the thread was open. What was said or delivered since is left to a further pass. */
  merged(merge: InputOf<"merge">["merge"], witnessed: Delivery<ThreadNotice>[]): Visit {
    const { job, live } = this.found;
    const { policy } = this.inForce;
    const advance = async (pass: Pass): Promise<void> => {
      const { reading } = await this.#reachHead(pass, witnessed, merge.at);
      const { governed, provenance } = copyOf<PullRequest>(pullRequestIn(pass));
      const examined = await this.#examine(pass, governed ? reading : { ...reading, policy: null }, reading.conflict);
      const required = checkName(live.base, live.defaultBranch.name, policy) === REQUIRED_CHECK;
      await pass.take({ kind: "merge", ...examined, merge, required });
      this.#writes.push(...(await heritageWrites(this.ports, live, provenance?.traces ?? [], policy, merge)), [
        "due",
        [job],
      ]);
    };
    return this.#visit(true, { taken: witnessed, hears: ({ at }) => at < merge.at, advance });
  }

  #visit(open: boolean, own: Pick<Visit, "taken" | "hears" | "advance">, base = this.#base.name): Visit {
    const { job, live, deliveries, people } = this.found;
    const { url, repositoryUrl, posts, defaultBranch, head } = live;
    return {
      ...{ ...own, job, deliveries, people, url, repositoryUrl, posts, defaultBranch, inForce: this.inForce },
      thread: { pullRequest: this.#start, objective: null, open, reopened: live.lastReopened?.id ?? null },
      pull: { head, base: this.#base, heads: this.#heads, atMerge: this.atMerge },
      save: (pass) => this.#save(pass, base),
    };
  }

  /** Accounts for every push since the last pass. The branch is often used again after a merge, so only those count that came `until` then. */
  async #reachHead(
    pass: Pass,
    deliveries: Delivery<ThreadNotice>[],
    until = Infinity,
  ): Promise<{ pushes: Pushes; reading: Reading }> {
    const { ports, inForce } = this;
    const { live, people } = this.found;
    const { policy } = inForce;
    const heads = this.#heads;
    const { trail, reading: earlier } = this.#notes;
    const notices = deliveries.map(({ notice }) => notice);
    let [followed, reading] = await Promise.all([
      followPushes(ports, live, trail, notices),
      readCommits(heads, live, inForce, earlier),
    ]);
    const readDigest = async (): Promise<void> => {
      const { approvals, digest, digests } = pullRequestIn(pass);
      const approved = approvals.findLast(({ waives }) => waives === null)?.binding.digest;
      reading = await readChanges(ports, heads, live, reading, approved, policy);
      if (trail && digests.length > 0) heads.remember(trail.head, digest, earlier?.mergeBase);
      heads.remember(live.head, reading.digest ?? null);
    };

    // The proofs of updates need the digests, so where those are due anyway they come first.
    if (this.#start.governed) await readDigest();
    followed = { ...followed, stray: followed.stray.filter(({ at }) => at < until) };
    const search = { live, proposal: { ...this.#start, trail }, pushes: followed, notices, reading, earlier, policy };
    const { writes, ...traced } = await traceProvenance(ports, heads, people, search);
    const { pushes } = traced;
    this.#writes.push(...writes);
    await pass.take({ kind: "provenance", ...traced });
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
    const { live } = this.found;
    const { digest } = pullRequestIn(pass);
    const action = digest && (await this.#heads.action(digest));
    // An invalid one is read again, since it may only have named an account that did not exist yet.
    if (reading.policy === undefined || (reading.policy && "problems" in reading.policy))
      reading.policy = await readProposedPolicy(this.ports, live, reading.mergeBase, action);
    const obstacles = [...policyObstacles(this.inForce, action, reading.policy), reading.obstacle, conflict];
    const { head, base } = live;
    return { head, base, obstacles: obstacles.filter((one) => one !== null), unread: reading.mergeBase === null };
  }

  async #show(pass: Pass, reading: Reading, decision: Decision): Promise<void> {
    const { ports, inForce } = this;
    const { live, people } = this.found;
    const proposal = { ...copyOf<PullRequest>(pullRequestIn(pass)), ...this.#notes };
    const action = decision.action as PullRequestAction | null;
    const foreignLinks: number[] = [];
    for (const issue of this.#links.toSorted((a, b) => a - b))
      if (!proposal.objectives.includes(issue) && (await ports.state.loadObjective(issue))) foreignLinks.push(issue);
    const scene = { live, inForce, heads: this.#heads, names: people.names, reading, proposal, foreignLinks };
    const { standing, told, since, announcements } = await pullRequestStanding(ports, {
      ...scene,
      decision: { ...decision, action },
    });
    this.#standing = standing;
    Object.assign(this.#notes, { told, reading: { ...reading, since } });
    for (const { key, text, nodeId } of announcements) pass.conversation.announce(key, text, nodeId);
  }

  async #save(pass: Pass, base: string): Promise<Commit> {
    const { job, live, stored } = this.found;
    const { repository, number } = job;
    const pullRequest = pullRequestIn(pass);
    const { id, governed, objectives, obligations, unproved, provenance } = pullRequest;
    const [open, closed] = [live.state === "OPEN", live.state === "CLOSED"];
    const progress = {
      open: [...unproved],
      met: obligations.map(({ id }) => id).filter((one) => !unproved.includes(one)),
    };
    const links = [...new Set(governed ? [...this.#links, ...objectives] : [])].map((issue) => ({
      issue,
      number,
      progress: !closed && objectives.includes(issue) ? progress : null,
    }));
    const index = { repository, number, thread: job.kind, open, base, policyKey: this.inForce.key };
    const again = { refresh: pass.refresh, unseen: stored === null };
    return [
      ...this.#writes,
      ["proposal", { ...pullRequest, ...this.#notes }, index],
      ...passedCommitWrites(number, copyOf<Provenance | undefined>(provenance), open),
      ["links", id, links],
      ...(closed ? [["uses-released", id, true] satisfies Write] : []),
      ...(await placePullRequest(this.ports, { ...live, base }, this.inForce, this.#standing, again)),
    ];
  }
}

function pullRequestIn({ state }: Pass): Frozen<PullRequest> {
  return state.pullRequest as Frozen<PullRequest>;
}
