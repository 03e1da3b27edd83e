import { pullRequestAction } from "../../../src/core/action/pull-request-action.ts";
import { digest } from "../../../src/core/digest.ts";
import type { Account, Oid } from "../../../src/core/ids.ts";
import { isAgent } from "../../../src/core/policy/agents.ts";
import type { Contract } from "../../../src/core/policy/contract.ts";
import { addTraces, type Trace } from "../../../src/core/provenance/governance.ts";
import type { Push } from "../../../src/core/provenance/trail.ts";
import { atOnce, type Steps } from "../../../src/core/steps.ts";
import { apply } from "../../../src/core/thread/apply.ts";
import type { Comment } from "../../../src/core/thread/command.ts";
import type { Context, Heard, Input, TimedPublication } from "../../../src/core/thread/input.ts";
import { inOrderWritten, precedes, stepsToHead } from "../../../src/core/thread/order.ts";
import type { Applied, Effect } from "../../../src/core/thread/result.ts";
import {
  type Execution,
  type Frozen,
  isFinished,
  newPullRequest,
  type Objective,
  type Offer,
  type PullRequest,
  type Thread,
} from "../../../src/core/thread/state.ts";
import type { MemoryRepository } from "./memory-repository.ts";
import { ISSUE_AUTHOR } from "./model/objective.ts";
import {
  type ChangeSubject,
  changeOf,
  type Drafted,
  type Person,
  type Place,
  type Rules,
  runOf,
  type Said,
  SRE,
} from "./model/record.ts";
import {
  ACCOUNTS,
  actionOf,
  actorOf,
  cached,
  commitOf,
  digestOf,
  dispatchOf,
  ISSUE_TERMS,
  issueAt,
  policyOf,
  SCOPE_TERMS,
  subjectNamed,
  THREADS,
} from "./translate.ts";

/** Sees all that the App does. `careful` asks for the slow checks too, for which nothing is shared between passes. */
export interface Observer {
  careful: boolean;
  applying(place: Place, state: Frozen<Thread>, input: Input): void;
  applied(place: Place, input: Input, result: Applied): void;
  /** Gives the state as the next pass will find it. */
  stored(state: Frozen<Thread>): Frozen<Thread>;
}

const INVALID = { code: "policy-invalid" as const, problems: [], organization: false };
const NO_PROVENANCE = { outsider: false, carried: [], followed: [], doubtful: [], searched: null, stacked: false };
const MAX_REMEMBERED = 200;
const emptyDigest = cached((base: string) => digest(pullRequestAction(base, [])));
const rememberedUnder = cached((_: Rules) => new Map<string, unknown>());

/** Stands in for the engine and its database. A pass gives `apply` its inputs in the order of `engine/threads/pass.ts`. */
export class MemoryApp {
  readonly threads: Record<Place, Frozen<Thread>>;
  readonly holders = new Set<string>();
  readonly claimed: { place: Place; at: number; dispatch: Extract<Effect, { kind: "dispatch" }>["dispatch"] }[] = [];
  readonly #publications = new Map<string, TimedPublication[]>();
  readonly #spent = new Set<string>();
  readonly #granted = new Set<number>();
  readonly #documents = new Map<string, object>();
  /** When each draft was first posted. Its text is the JSON of a `Drafted`. */
  readonly #drafts = new Map<string, number>();
  readonly #offers: Offer[] = [];

  constructor(
    private readonly github: MemoryRepository,
    private readonly observer: Observer,
  ) {
    const { repository, pull, issue } = THREADS;
    const blank = { repository, objective: null, executions: [], open: true, reopened: null };
    const first = { number: pull, author: ACCOUNTS[github.past.author], base: "main", reopened: null };
    this.threads = {
      pull: { ...blank, number: pull, pullRequest: newPullRequest(repository, first) },
      issue: { ...blank, number: issue, pullRequest: null },
    };
  }

  get pullRequest(): Frozen<PullRequest> {
    return this.threads.pull.pullRequest as Frozen<PullRequest>;
  }

  pass(place: Place): void {
    const { github, observer, threads } = this;
    const { world } = github;
    const merging = place === "pull" && world.pull === "merged" && !this.pullRequest.merged;
    const closed = place === "pull" && !merging && world.pull !== "open";
    const { repository, number, pullRequest, objective, executions } = threads[place];
    const open = merging || world[place] === "open";
    const filed = executions.filter(isFinished) as Execution[];
    const atHand = { executions: executions.filter((one) => !isFinished(one)), filed: filed.length };
    threads[place] = { repository, number, pullRequest, objective, ...atHand, open, reopened: github.reopened[place] };
    github.note({ is: "passed", place });
    const context = this.context(place, merging, filed);
    const touched = new Set<string>();
    const waiting = inOrderWritten(github.deliver(place, ({ at }) => !merging || at < github.mergedAt));

    const run = (input: Input): Applied => {
      observer.applying(place, threads[place], input);
      const result = apply(threads[place], input, context);
      threads[place] = result.state;
      for (const id of result.touched) touched.add(id);
      observer.applied(place, input, result);
      this.#carryOut(place, result);
      return result;
    };
    const hear = (due: (comment: Comment) => boolean): void => {
      while (waiting[0] && due(waiting[0].comment)) {
        const heard = waiting.shift() as Heard;
        github.hear(github.saidIn(heard.comment.key));
        run({ kind: "comment", ...heard });
      }
    };
    const take = (input: Input): void => {
      hear((comment) => precedes(comment, input));
      run(input);
    };

    run({ kind: "review", edits: [] });
    for (const { news, told } of github.news[place].splice(0)) {
      told();
      run({ kind: "run", news });
    }
    if (closed)
      take({ kind: "close", merge: world.pull === "merged" ? { by: null, head: github.head, commit: null } : null });
    else if (place === "pull") this.#advance(take, merging);
    hear(() => true);
    for (const execution of touched) if (execution !== pullRequest?.id) run({ kind: "settle", execution });

    const unrecalled = filed.filter(({ id }) => !threads[place].executions.some((one) => one.id === id));
    threads[place] = { ...threads[place], executions: [...unrecalled, ...threads[place].executions], filed: 0 };
    if (closed && world.pull === "closed") this.holders.delete(this.pullRequest.id);
    if (place === "pull" && open && this.pullRequest.governed) this.#publish(this.pullRequest);
    for (const execution of threads[place].executions) this.#publish(execution);
    threads[place] = observer.stored(threads[place]);
  }

  #advance(take: (input: Input) => void, merging: boolean): void {
    const { github } = this;
    const { change, rules, linked, invalid } = github.world;
    const { agent, author, provenance, base } = this.pullRequest;
    // As in `tracePushes`, only the push of a stranger to the session is examined for being an update.
    const mark = (push: Push): Push => {
      const suspect = push.by === null || (isAgent(push.by, policyOf(rules)) && push.by.id !== (agent ?? author)?.id);
      return suspect && github.heads.get(push.after)?.how === "update" ? { ...push, update: true } : push;
    };
    const { chain, stray } = github.takePushes();
    const pushes = { chain: chain.map(mark), stray, founding: [] };
    const found: Trace[] = [{ kind: "author", agent: author as Account }];
    if (github.retargeted && change.base !== base) found.push({ kind: "retarget", agent: github.retargeted.by });
    if (github.reopener) found.push({ kind: "reopen", agent: github.reopener });
    const made = [...pushes.chain, ...stray].filter(({ update }) => !update);
    for (const { by } of made) found.push(by ? { kind: "push", agent: by } : { kind: "unattributed-push" });
    const traces = addTraces([...(provenance?.traces ?? [])] as Trace[], found);
    const unattributed = made.some(({ by }) => by === null);
    take({ kind: "provenance", provenance: { ...NO_PROVENANCE, traces }, pushers: [], unattributed, pushes });

    const head = { digest: digestOf(change), base: change.base, retargeted: github.retargeted };
    if (this.pullRequest.governed)
      for (const input of stepsToHead(this.pullRequest, { pushes, links: linked ? [THREADS.issue] : [] }, head))
        take(input);
    const examined = { head: github.head, base: change.base, obstacles: invalid ? [INVALID] : [], unread: false };
    const commit = commitOf(500);
    const merge = {
      method: "squash",
      commit,
      onto: commit,
      tip: commit,
      by: ACCOUNTS.builder,
      at: github.mergedAt,
    } as const;
    take(
      merging
        ? { kind: "merge", ...examined, merge, required: true }
        : { kind: "verdict", ...examined, moved: chain.length > 0, lagging: false },
    );
  }

  #carryOut(place: Place, { state, effects, documents, response }: Applied): void {
    const { github } = this;
    for (const one of (state.offers ?? []) as Offer[])
      if (!this.#offers.some(({ text }) => text === one.text)) this.#offers.push(one);
    const offer = (text: string | null): unknown =>
      text === null || this.#drafts.has(text) || this.#drafts.set(text, github.now);
    for (const [name, document] of documents) this.#documents.set(name, document);
    for (const reply of response?.replies ?? []) if (reply.kind === "offer") offer(reply.text);
    for (const effect of effects) {
      if (effect.kind === "take-use") this.holders.add(effect.holder);
      else if (effect.kind === "spend") this.#spent.add(effect.nonce);
      else if (effect.kind === "release-uses") this.holders.delete(effect.holder);
      else if (effect.kind === "dispatch") this.claimed.push({ place, at: github.time, dispatch: effect.dispatch });
      else if (effect.kind === "answer-run" && effect.why === "granted") this.#granted.add(effect.to.run);
      else if (effect.kind === "announce" && effect.news.kind === "suspended") offer(effect.news.offer);
    }
  }

  /** The last draft that was posted. */
  get drafted(): Drafted | undefined {
    const text = [...this.#drafts.keys()].at(-1);
    return text ? JSON.parse(text) : undefined;
  }

  #publish({ id, digest, revision }: Frozen<PullRequest | Execution>): void {
    const earlier = this.#publications.get(id) ?? [];
    if (digest === null || earlier.some((one) => one.digest === digest && one.revision === revision)) return;
    const { second: githubAt, time: sentAt } = this.github;
    this.#publications.set(id, [...earlier, { digest, revision, githubAt, sentAt, answered: true }]);
  }

  context(place: Place, merging = false, filed: Execution[] = []): Context {
    const { github, threads } = this;
    const { rules, invalid, access, tip, passing, version, issue, change } = github.world;
    const remembered = this.observer.careful || rules.key ? new Map<string, unknown>() : rememberedUnder(rules);
    if (remembered.size > MAX_REMEMBERED) remembered.clear();
    const holders = [...this.holders];
    const { ticks } = github;
    const atMerge =
      merging && this.pullRequest.session
        ? (this.#documents.get(this.pullRequest.contract as string) as Contract)
        : null;
    const changeAt = (head: Oid): ChangeSubject =>
      changeOf({ ...(github.heads.get(head)?.change as ChangeSubject), base: change.base });
    const said = (key: string): Said => github.saidIn(key);
    return {
      now: github.time,
      policy: policyOf(rules),
      mode: "enforce",
      invalid: invalid ? INVALID : null,
      defaultBranch: { name: "main", tip: commitOf(tip) },
      remember<T>(key: string, compute: () => T): T {
        if (!remembered.has(key)) remembered.set(key, compute());
        return remembered.get(key) as T;
      },
      workOut<T>(key: string, steps: Steps<T>): T {
        if (!remembered.has(key)) remembered.set(key, atOnce(steps));
        return remembered.get(key) as T;
      },
      action: (name) => actionOf(subjectNamed(name)),
      contract: (name) => this.#documents.get(name) as Contract,
      rights: (account) => ({
        role: account.bot ? "none" : access[actorOf(account) as Person],
        teams: SRE.includes(actorOf(account)) && access[actorOf(account) as Person] !== "read" ? ["acme/sre"] : [],
      }),
      owners: () => [],
      intact: (key) => said(key).tampered === Infinity,
      publications: (id) => this.#publications.get(id) ?? [],
      proofs: (_, obligations) => ({
        proofs: passing ? obligations.map(({ check, app }) => ({ check, app, result: "success" })) : [],
        setbacks: [],
      }),
      moment: (name) => Number(this.#spent.has(name)),
      holders: () => holders,
      objective: () => threads.issue.objective as Objective | null,
      issue: () => issueAt(version, issue === "open" ? null : github.issueClosedAt, ticks),
      beforeTicks: ({ closedAt }) =>
        Array.from({ length: ticks + 1 }, (_, back) => issueAt(version, closedAt, ticks - back)),
      pullRequest:
        place === "issue"
          ? null
          : {
              empty: emptyDigest(change.base),
              atMerge: atMerge && { at: github.mergedAt, objectives: atMerge.objectives },
              requesters: () => [],
              digestAt: (head) => digestOf(changeAt(head)),
              addsNothing: ({ after }) => ["update", "amend"].includes(github.heads.get(after)?.how ?? ""),
              moves: (namesakes) => namesakes.map(({ from, to }) => ({ from, to })),
              carryOver(from, to) {
                const [was, now] = [subjectNamed(from), subjectNamed(to)] as [ChangeSubject, ChangeSubject];
                const clean = now.basis > was.basis && changeOf({ ...was, basis: now.basis }) === now;
                return clean && now.risk !== "critical" ? { from, to } : null;
              },
            },
      draft:
        place === "pull"
          ? null
          : {
              author: ACCOUNTS[ISSUE_AUTHOR],
              offer: (_issue, _agents, scope) => ({
                terms: scope ? SCOPE_TERMS : ISSUE_TERMS,
                text: JSON.stringify({ version, ticks, scoped: scope !== undefined }),
              }),
              offered: (prefix) => this.#offers.filter(({ draft }) => draft.startsWith(prefix)),
              wasShown: (text, { key }) => (this.#drafts.get(text) ?? Infinity) <= said(key).written,
              collaborator: () => null,
              account: () => ACCOUNTS.helper,
              progress: () =>
                this.pullRequest.objectives.length > 0 ? [{ open: [...this.pullRequest.unproved], met: [] }] : [],
            },
      runs: {
        filed: (query) =>
          filed.filter(({ digests, use }) =>
            "digest" in query ? digests.some((one) => one?.startsWith(query.digest)) : (use?.at ?? 0) > query.usedAfter,
          ),
        dispatch: ({ inputs }) => ({
          action: dispatchOf(runOf("dispatch", inputs[0]?.[1] as string, tip)),
          stated: inputs,
        }),
        fits: () => true,
        isRedacted: () => false,
        hasCommit: () => true,
        isOnDefaultBranch: () => true,
        elsewhere: (_, name) =>
          threads[place === "pull" ? "issue" : "pull"].executions.filter((one) => one.digest === name) as Execution[],
        isGranted: ({ run }) => this.#granted.has(run),
        run: () => ({ attempt: 1, status: "in_progress" }),
      },
    };
  }
}
