import type { ExecutionAction } from "../../core/action/action.ts";
import type { Digest } from "../../core/ids.ts";
import { policyFor, withObserving } from "../../core/policy/layers.ts";
import { apply, linesFor } from "../../core/thread/apply.ts";
import type { Comment } from "../../core/thread/command.ts";
import { followUp } from "../../core/thread/follow-up.ts";
import type { Context, Heard, Input } from "../../core/thread/input.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { isRunNews, precedes } from "../../core/thread/order.ts";
import type { Applied, CommentResult, Decision, Effect } from "../../core/thread/result.ts";
import { copyOf, type Execution, type Frozen, isFinished, isPending, type Thread } from "../../core/thread/state.ts";
import { reportSigning } from "../../core/verdict/report.ts";
import type { Standing } from "../../core/verdict/standing.ts";
import { renderNews, renderResponse } from "../../markdown/render-reply.ts";
import { fetching } from "../lookups.ts";
import type { Commit, Delivery, Ports, Write } from "../ports.ts";
import { placeExecution, repairStatusComments } from "../publish/place.ts";
import { executionStanding, runAnswer } from "../publish/standings.ts";
import { awaitObjectives } from "../publish/unread-objective.ts";
import { lookupsFor, type Scene, type Working } from "./context.ts";
import { Conversation } from "./conversation.ts";

/** What differs between the passes over an issue and over an open, a closed and a merged pull request. */
export interface Visit extends Scene {
  /** When its reading began. */
  readAt?: number;
  thread: Pick<Thread, "pullRequest" | "objective" | "open" | "reopened" | "layer">;
  /** All that wait, and those of them that this pass deals with. The others stay for a later one. */
  deliveries: Delivery<ThreadNotice>[];
  taken: Delivery<ThreadNotice>[];
  /** Whether a comment is for this pass. Null if the comments cannot be read: a denial may be among them, so nothing runs. */
  hears: ((comment: Comment) => boolean) | null;
  /** Has the pass take the inputs that only this kind of thread has. */
  advance(pass: Pass): Promise<void>;
  /** The writes for the pull request or the objective, as the pass has left it. */
  save(pass: Pass): Promise<Commit>;
}

/**
 * The one pass over a thread. It puts the inputs in order, fetches what the next one needs, and has `apply` take it.
 * Nothing is stored until its commit is, and then all of it.
 */
export async function passOver(ports: Ports, visit: Visit): Promise<Commit> {
  const notices = visit.taken.map(({ notice }) => notice);
  const pass = await Pass.begin(ports, visit);
  await pass.take({ kind: "review", edits: notices.filter((notice) => notice.kind === "issue-edited") });
  for (const news of visit.hears ? notices.filter(isRunNews) : []) await pass.take({ kind: "run", news });
  await pass.readComments();
  await visit.advance(pass);
  await pass.hear(() => true);
  await pass.settleExecutions();
  if (pass.hasClaimed) await awaitObjectives(ports, visit.job.number);
  pass.fileFinished();
  await pass.answerComments();
  const tampered = notices.filter((notice) => notice.kind === "status-tampered");
  const repair = pass.refresh || tampered.length > 0;
  const only = visit.live.older === null ? undefined : tampered.flatMap(({ comment }) => comment ?? []);
  return [
    ...((await visit.pull?.ports.heads.save()) ?? []),
    ...pass.records(),
    ...(repair ? await repairStatusComments(ports, visit.job.number, only) : []),
    ...(await visit.save(pass)),
    ["handled", visit.taken],
    ...(await pass.conversation.writes()),
  ];
}

export class Pass {
  /** Someone asked for everything to be published again. */
  refresh = false;
  readonly #events: Applied["events"] = [];
  readonly #writes: Commit = [];
  readonly #touched = new Set<string>();
  readonly #responses: { comment: Comment; response: CommentResult }[] = [];
  readonly #decisions = new Map<string, Decision>();
  #comments: Heard[] = [];
  #state: Frozen<Thread>;

  /** `redactions` is how far redacting had come before the executions were loaded. */
  private constructor(
    private readonly ports: Ports,
    private readonly visit: Visit,
    private readonly working: Working,
    private readonly lookups: Omit<Context, "now">,
    private readonly redactions: number,
  ) {
    const { executions, filed } = working;
    this.#state = { repository: ports.repository, number: visit.job.number, ...visit.thread, executions, filed };
  }

  static async begin(ports: Ports, visit: Visit): Promise<Pass> {
    const { state } = ports;
    const { job, people, live, deliveries } = visit;
    for (const [login, id] of await state.loadPins()) people.names.set(id, login);
    const conversation = new Conversation(ports, job, live, deliveries, people.names);
    const redactions = await state.redactionMark();
    const loaded = visit.hears ? await state.loadExecutions(job.number) : { executions: [], filed: 0 };
    const working: Working = { conversation, documents: new Map(), ...loaded };
    return new Pass(ports, visit, working, await lookupsFor(ports, visit, working), redactions);
  }

  get conversation(): Conversation {
    return this.working.conversation;
  }

  get state(): Frozen<Thread> {
    return this.#state;
  }

  get hasClaimed(): boolean {
    return this.#events.some(({ event }) => event.type === "claimed");
  }

  /** Applies an input, after the comments that come before it. */
  async take(input: Input): Promise<Applied> {
    await this.hear((comment) => precedes(comment, input));
    const applied = await this.#apply(input);
    await this.#carryOut(applied.effects);
    if (input.kind === "verdict" && applied.decision)
      this.#decisions.set(this.state.pullRequest?.id ?? "", applied.decision);
    return applied;
  }

  async readComments(): Promise<void> {
    const { hears } = this.visit;
    this.#comments = hears ? (await this.conversation.unanswered()).filter(({ comment }) => hears(comment)) : [];
  }

  /** Applies the oldest comments for as long as they are `due`. */
  async hear(due: (comment: Comment) => boolean): Promise<void> {
    const later = this.#comments.findIndex(({ comment }) => !due(comment));
    for (const heard of this.#comments.splice(0, later < 0 ? Infinity : later)) {
      const { effects, response } = await this.#apply({ kind: "comment", ...heard });
      await this.#carryOut(effects);
      if (response) this.#responses.push({ comment: heard.comment, response });
      this.refresh ||= response?.refresh ?? false;
    }
  }

  /** Decides each execution that is pending or has been touched, and has it stored and shown. */
  async settleExecutions(): Promise<void> {
    const { job, inForce, people, live } = this.visit;
    const ids = [...this.#touched].filter((id) => id !== this.state.pullRequest?.id);
    if (ids.length > 0) this.#writes.push(["unredacted", this.redactions]);
    for (const id of ids) {
      const { effects, decision } = await this.#apply({ kind: "settle", execution: id });
      if (decision) this.#decisions.set(id, decision);
      const execution = this.state.executions.find((one) => one.id === id) as Frozen<Execution>;
      const action = (await this.#ask(({ action }) => action(execution.digest as Digest))) as ExecutionAction;
      const scene = { execution: copyOf<Execution>(execution), action, decision, names: people.names };
      const signing = reportSigning(job, execution, policyFor(inForce.policy, execution));
      const standing = { ...executionStanding({ ...live, ...scene, onIssue: job.kind === "issue" }), ...signing };
      const index = { ...job, thread: job.kind, open: isPending(execution), base: null, policyKey: inForce.key };
      await this.#carryOut(effects, standing);
      this.#writes.push(
        ["proposal", execution, index],
        ...(await placeExecution(this.ports, job.number, execution, standing)),
      );
    }
  }

  /** Spares later passes the executions that are finished, and lets other threads find the calls that were answered. */
  fileFinished(): void {
    for (const execution of this.state.executions) {
      const isAnswered = execution.kind !== "workflow_dispatch" && Object.keys(execution.lastWord).length > 0;
      if (isAnswered || isFinished(execution)) this.#writes.push(["filed", this.visit.job.number, execution]);
    }
  }

  /** Answers once all else is done, so that a reply gives the line that holds by then. */
  async answerComments(): Promise<void> {
    const [{ state }, { names }] = [this, this.visit.people];
    for (const { comment, response } of this.#responses) {
      const text = await this.#ask((context) => {
        const told = followUp(comment, response, { state, decisions: this.#decisions }, context);
        return told
          ? renderResponse({ ...comment, thread: state.number }, told, withObserving(context.policy), names, (id) =>
              linesFor(state, id, context),
            )
          : false;
      });
      await this.conversation.answer(comment, text);
    }
  }

  /** The documents, the ledger's entries and the effects. */
  records(): Commit {
    const documents = [...this.working.documents].map((one): Write => ["document", ...one]);
    return [...documents, ["ledger", this.#events], ...this.#writes];
  }

  #ask<T>(rule: (context: Context) => T): Promise<T> {
    return fetching(() => rule({ ...this.lookups, now: this.ports.now() }));
  }

  async #apply(input: Input): Promise<Applied> {
    const applied = await this.#ask((context) => apply(this.state, input, context));
    this.#state = applied.state;
    this.#events.push(...applied.events);
    for (const [name, document] of applied.documents) this.working.documents.set(name, document);
    for (const id of applied.touched) this.#touched.add(id);
    return applied;
  }

  /** `standing` is that of the execution that has just been settled. */
  async #carryOut(effects: Effect[], standing: Standing | null = null): Promise<void> {
    for (const effect of effects) this.#writes.push(...(await this.#writesOf(effect, standing)));
  }

  async #writesOf(effect: Effect, standing: Standing | null): Promise<Commit> {
    const { repository, state, now } = this.ports;
    const { job, live } = this.visit;
    switch (effect.kind) {
      case "announce":
        this.conversation.announce(effect.key, renderNews(effect.news, live.repositoryUrl));
        return [];
      case "answer-run":
        return [["run-answer", effect.to, { ...runAnswer(effect, standing), url: live.url }]];
      case "dispatch":
        return [
          [
            "dispatch",
            { ...effect.dispatch, state: "claimed", thread: job, claimedAt: now(), readAt: this.visit.readAt },
          ],
          ["due", [{ kind: "workflow", repository, workflow: effect.dispatch.action.workflow }]],
        ];
      case "take-use":
        return [["use", effect.agent, effect.holder, effect.limit]];
      case "release-uses":
        return [["uses-released", effect.holder]];
      case "spend":
        return [["mark", effect.nonce, now()]];
      case "look-again":
        return [["later", job, effect.at]];
      case "wake-issue": {
        const issue = { kind: "issue", repository, number: effect.issue } as const;
        // A pass over the issue that fails wakes this one, so waking that in turn would never let either rest.
        return (await state.anyQueued([issue])) ? [] : [["due", [issue]]];
      }
    }
  }
}
