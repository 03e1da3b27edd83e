import type { Account, Digest, Oid } from "../../src/core/ids.ts";
import type { Policy } from "../../src/core/policy/policy.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { broughtBy, type Linked, type PushedCommit } from "../../src/core/provenance/attribute-commits.ts";
import { governance, type Trace } from "../../src/core/provenance/governance.ts";
import { Provenance, type ProvenanceFacts, type ProvenanceLookups } from "../../src/core/provenance/provenance.ts";
import { traceCommits } from "../../src/core/provenance/trace-commits.ts";
import { tracePullRequest } from "../../src/core/provenance/trace-pull-request.ts";
import { followTrail, type Push, pushKey } from "../../src/core/provenance/trail.ts";

export const AGENT: Account = { id: 1, login: "agent[bot]", bot: true };
export const PERSON: Account = { id: 11, login: "person", bot: false };
export const COLLEAGUE: Account = { id: 12, login: "colleague", bot: false };
export const OUTSIDER: Account = { id: 13, login: "outsider", bot: false };

const NO_COMMIT = "0".repeat(40) as Oid;

/** How the App can learn of a push: by its delivery, from the activity API, or both. */
export type Learnt = "both" | "delivered" | "listed";

/** Commits and pushes with no bytes in them, which answer the lookups of core/provenance. */
export class PushedRepository {
  readonly branches = new Map<string, Oid>();
  readonly commits = new Map<Oid, Linked & { traces: Trace[] }>();
  readonly pushes: { push: Push; branch: string; learnt: Learnt }[] = [];
  readonly records: PushedCommit[] = [];
  /** The keys of the pushes that are clean rebases. */
  readonly updates = new Set<string>();
  #count = 0;
  base = this.#next();
  now = 0;

  #next(): Oid {
    return (++this.#count).toString(16).padStart(40, "0") as Oid;
  }

  commit(parents = [this.base], traces: Trace[] = []): Oid {
    const id = this.#next();
    this.commits.set(id, { id, parents, traces });
    return id;
  }

  /** A head's commits that the base lacks, parents first. */
  history(head: Oid) {
    const ids = new Set([head]);
    for (const id of ids) for (const parent of this.commits.get(id)?.parents ?? []) ids.add(parent);
    return [...this.commits.values()].filter(({ id }) => ids.has(id));
  }

  push(by: Account, branch: string, after: Oid, learnt: Learnt = "both"): Push {
    const push = { before: this.branches.get(branch) ?? NO_COMMIT, after, by, at: ++this.now * 1000 };
    const had = new Set(this.pushes.flatMap((one) => this.history(one.push.after)));
    const brought = this.history(after).filter((commit) => !had.has(commit));
    if (learnt !== "listed")
      this.record(
        push,
        brought.map(({ id }) => id),
      );
    this.branches.set(branch, after);
    this.pushes.push({ push, branch, learnt });
    return push;
  }

  /** Pushes one new commit onto a branch, or onto the base if there is no such branch. */
  add(by: Account, branch: string, learnt?: Learnt): Oid {
    return this.push(by, branch, this.commit([this.branches.get(branch) ?? this.base]), learnt).after;
  }

  /** Moves the base on, and puts a branch's commits on it. Gives the copy of each. */
  rebase(by: Account, branch: string, learnt?: Learnt): Map<Oid, Oid> {
    this.base = this.#next();
    let tip = this.base;
    const copies = new Map<Oid, Oid>();
    for (const { id, parents, traces } of this.history(this.branches.get(branch) as Oid)) {
      if (parents.length > 1) continue;
      tip = this.commit([tip], traces);
      copies.set(id, tip);
    }
    this.updates.add(pushKey(this.push(by, branch, tip, learnt)));
    return copies;
  }

  record(push: PushedCommit["push"], commits: Oid[]): void {
    this.records.push(...commits.map((commit) => ({ commit, push, brought: true })));
  }

  recordsOf(commits: Oid[]): PushedCommit[] {
    return this.records.filter(({ commit }) => commits.includes(commit));
  }
}

/** What a test changes about one pass. */
interface Twist extends Partial<Pick<ProvenanceFacts, "fork" | "redirectors" | "authorInDoubt">> {
  policy?: Policy;
  live?: Partial<ProvenanceFacts["live"]>;
  ask?: Partial<ProvenanceLookups>;
}

/** Opens a pull request, and gives the function that makes one pass over it. The rules are handed frozen facts. */
export function openPull(repository: PushedRepository, author: Account, headBranch: string) {
  const createdAt = ++repository.now * 1000;
  const tip = (): Oid => repository.branches.get(headBranch) as Oid;
  const openedAt = tip();
  let heardUntil = createdAt;
  let earlier: ProvenanceFacts["earlier"] = null;
  let proposal: ProvenanceFacts["proposal"] = {
    ...{ author, agent: null, agents: [], pushers: [] },
    ...{ governed: null, base: "main", trail: null, unexamined: [] },
  };

  return ({ policy = DEFAULT_POLICY, live: changed, ask: answers, ...rest }: Twist = {}) => {
    const own = repository.pushes.filter(({ branch }) => branch === headBranch);
    const delivered = own.flatMap(({ push, learnt }) => (learnt !== "listed" && push.at > heardUntil ? [push] : []));
    heardUntil = repository.now * 1000;
    const activity = own.map(({ push }) => push).reverse();
    const head = tip();
    const facts: ProvenanceFacts = frozen({
      policy,
      proposal,
      earlier,
      live: {
        ...{ head, headBranch, base: "main", defaultBranch: { name: "main" } },
        ...{ stack: null, lastReopened: null, lastRetargeted: null, ...changed },
      },
      pushes: followTrail({ head, author, createdAt, delivered, openedAt }, proposal.trail, () => activity),
      reading: { key: (head + repository.base) as Digest, mergeBase: repository.base },
      ...{ fork: false, redirectors: [], authorInDoubt: false, ...rest },
    });
    const asked: string[] = [];
    const ask = new Proxy({ ...lookups(repository, facts), ...answers } as ProvenanceLookups, {
      get: (all, name: keyof ProvenanceLookups) => asked.push(name) && all[name],
    });

    const traced = frozen(tracePullRequest(facts, ask));
    const { search } = traced;
    for (const push of search?.aside.filter(({ by }) => by?.bot) ?? [])
      repository.record(
        push,
        broughtBy(push, repository.history(push.after), search?.pushes ?? [], repository.records),
      );
    const { provenance, toRecord } = search ? traceCommits(traced, search, facts, ask) : { ...traced, toRecord: [] };
    const { because, traces } = governance(frozen(provenance.traces), policy);
    const stored = Provenance.parse(JSON.parse(JSON.stringify({ ...provenance, traces })));
    proposal = { ...proposal, governed: because, base: facts.live.base, trail: facts.pushes.trail, provenance: stored };
    earlier = facts.reading;
    return { ...traced, provenance: stored, because, toRecord, asked };
  };
}

function lookups(repository: PushedRepository, { live, proposal }: ProvenanceFacts): ProvenanceLookups {
  const base = { id: repository.base };
  const isUpdate = (push: Push): boolean => repository.updates.has(pushKey(push));
  const here = repository.pushes.flatMap(({ push, branch, learnt }) =>
    learnt === "delivered" ? [] : [{ ...push, ref: `refs/heads/${branch}` }],
  );
  return {
    comparison: () => ({ commits: repository.history(live.head), base, mergeBase: base }),
    history: (head) => {
      const commits = repository.history(head);
      return frozen({ commits, records: repository.recordsOf(commits.map(({ id }) => id)) });
    },
    passedRecords: () => repository.recordsOf(proposal.provenance?.passedWith ?? []),
    isUpdate,
    addsNothing: isUpdate,
    isAncestor: () => false,
    mergedHeads: () => [],
    isAbsorbed: () => false,
    elsewhere: () => frozen({ app: null, here, fork: [] }),
    stacker: () => null,
    canWrite: ({ id }) => id !== OUTSIDER.id,
    pins: () => new Map(),
  };
}

function frozen<T>(value: T): T {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return value;
  for (const part of Object.values(value)) frozen(part);
  return Object.freeze(value);
}
