import type { ExecutionAction } from "../../core/action/action.ts";
import { isWithheld, REDACTED } from "../../core/action/withheld.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import { isAgent } from "../../core/policy/agents.ts";
import type { Refusal } from "../../core/thread/command.ts";
import { conclude, type Execution, newExecution, type Proposing } from "../../core/thread/execution.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { endSession, moveTo } from "../../core/thread/proposal.ts";
import { loadDocument } from "../../store/ledger/documents.ts";
import { loadExecutions } from "../../store/proposals.ts";
import { isRedacted, redactionMark, requireUnredacted } from "../../store/redactions.ts";
import type { Db } from "../../store/tables.ts";
import { readOwners } from "../policy/read-owners.ts";
import { Hearing } from "./hearing.ts";
import type { Pass } from "./pass.ts";
import { readObjectives } from "./read-objectives.ts";
import { receive } from "./receive.ts";
import { answerRun, settle } from "./settle.ts";

const MAX_PENDING = 50;

export interface Thread {
  job: ThreadJob;
  open: boolean;
  /** The id of its last reopening. */
  reopened: string | null;
  url: string;
  repositoryUrl: string;
  defaultBranch: string;
  /** Null in a repository with no commits. */
  defaultTip: Oid | null;
  /** The issues whose objectives a proposal here claims. */
  objectives: number[];
}

export type Case = Hearing<Execution>;

/** The dispatches, commands and tool calls of one thread, within a pass. */
export class Docket {
  /** Those that are pending, and those that this pass has touched. */
  readonly #cases = new Map<Execution, Case>();

  private constructor(
    readonly pass: Pass,
    readonly thread: Thread,
    readonly all: Execution[],
    private readonly unredacted: (db: Db) => Promise<void>,
  ) {}

  static async open(pass: Pass, thread: Thread, notices: ThreadNotice[]): Promise<Docket> {
    const { db, repository } = pass.gate;
    const mark = await redactionMark(db);
    const unredacted = (db: Db): Promise<void> => requireUnredacted(db, mark);
    const docket = new Docket(pass, thread, await loadExecutions(db, repository, pass.number), unredacted);
    for (const execution of docket.pending) await docket.resume(await docket.caseOf(execution));
    for (const notice of notices) await receive(docket, notice);
    return docket;
  }

  get pending(): Execution[] {
    return this.all.filter(({ stage }) => stage === "pending");
  }

  async caseOf(execution: Execution): Promise<Case> {
    const { defaultTip } = this.thread;
    const subject = {
      action: (digest: Digest) => this.action(digest),
      // The ref that is dispatched may be the agent's own, with owners of its choosing.
      owners: async (paths: string[]) => (defaultTip ? readOwners(this.pass, defaultTip, paths, execution) : []),
      empty: null,
    };
    const one = this.#cases.get(execution) ?? (await Hearing.open(this.pass, execution, subject));
    this.#cases.set(execution, one);
    return one;
  }

  async action(digest: Digest): Promise<ExecutionAction> {
    return (this.pass.documents.get(digest) as ExecutionAction | undefined) ?? loadDocument(this.pass.gate.db, digest);
  }

  /**
   * Joins the session that is pending for this digest, or starts one. The same digest is always the same proposal, so
   * its revision never repeats, and a denial is not shed by asking again.
   */
  async propose(proposing: Proposing): Promise<Case | Refusal> {
    const { pass, thread, all } = this;
    const { action, digest, commit, by, executor } = proposing;
    if (await isRedacted(pass.gate.db, pass.gate.repository, action))
      return { cause: "cannot-propose", problem: REDACTED };
    const same = all.filter((one) => one.digest === digest);
    const earlier = same.find(({ stage }) => stage === "pending") ?? same.find(({ stage }) => stage !== "claimed");
    if (earlier?.stage !== "pending" && this.pending.length >= MAX_PENDING) return { cause: "too-many-proposals" };
    if (!earlier && same.length > 0)
      return { cause: "cannot-propose", problem: "the same dispatch is being sent just now" };
    const execution =
      earlier ?? newExecution(`${pass.gate.repository}/execution/${pass.number}/${all.length + 1}`, proposing);
    if (!earlier) all.push(execution);
    const one = await this.caseOf(execution);
    const joins =
      execution.stage === "pending" && execution.author?.id === by.id && execution.executor.kind === executor.kind;
    // Those who asked at another commit watch a check that is about to end.
    if (execution.commit !== commit) execution.requests = [];
    execution.commit = commit;
    if (joins) return one;
    endSession(execution, "taken-over", one.record);
    for (const waiter of execution.waiters.splice(0)) {
      const message = `session-mismatch: ${by.login} has since proposed the same dispatch, which took this run's place.`;
      answerRun(pass, waiter, { status: "refused", message, digest, url: thread.url });
    }
    const agent = isAgent(by, pass.inForce.policy) ? by : null;
    // A person is not held to the objectives of whoever asked for the same thing before.
    if (agent === null && execution.author?.id !== by.id) execution.objectives = [];
    // `claim` stays, because its winner may not have seen it yet.
    const fresh = {
      stage: "pending",
      requests: [],
      fate: null,
      endsWithThread: thread.open,
      reopened: thread.reopened,
    } satisfies Partial<Execution>;
    Object.assign(execution, fresh, { author: by, agent, agents: agent ? [agent] : [], requesters: [by], executor });
    pass.documents.set(digest, action);
    one.record({ type: "proposed", by, digest, executor: executor.kind });
    moveTo(execution, digest, one.record);
    await this.renew(one);
    return one;
  }

  /** Takes up one that is pending, unless its thread has been closed since. */
  async resume(one: Case): Promise<void> {
    if (isWithheld(await this.action(one.proposal.digest as Digest)))
      return conclude(one.proposal, { kind: "redacted" }, one.record);
    const closed = !this.thread.open || this.thread.reopened !== one.proposal.reopened;
    if (one.proposal.endsWithThread && closed) conclude(one.proposal, { kind: "closed" }, one.record);
    else await this.renew(one);
  }

  /** Puts the contract in force, in a new session if there is none. */
  async renew(one: Case): Promise<void> {
    one.objectives = (await readObjectives(this.pass, one.proposal, this.thread.objectives)).objectives;
    one.revise();
  }

  /** Decides each, claims what may be claimed, and has the pass store it all. */
  async settle(): Promise<void> {
    if (this.#cases.size > 0) this.pass.write(this.unredacted);
    for (const one of this.#cases.values()) await settle(this, one);
  }
}
