import { deepStrictEqual } from "node:assert";
import type { Account } from "../../../src/core/ids.ts";
import { type EventOf, LedgerEvent } from "../../../src/core/ledger/events.ts";
import type { Contract } from "../../../src/core/policy/contract.ts";
import type { Input } from "../../../src/core/thread/input.ts";
import type { Applied, Decision } from "../../../src/core/thread/result.ts";
import {
  Execution,
  type Frozen,
  Objective,
  type Proposal,
  PullRequest,
  type Thread,
} from "../../../src/core/thread/state.ts";
import { decide, type Facts } from "../../../src/core/verdict/decide.ts";
import { nextStep } from "../../../src/core/verdict/next-step.ts";
import type { Observer } from "./memory-app.ts";
import type { MemoryRepository } from "./memory-repository.ts";
import { Authority } from "./model/authority.ts";
import type { Line, Place, Subject } from "./model/record.ts";
import { actionOf, actorOf, subjectNamed } from "./translate.ts";

export class BrokenInvariant extends Error {
  /** A history is shrunk only to others that break the same `rule`. */
  constructor(
    readonly rule: string,
    detail: string,
  ) {
    super(`${rule}: ${detail}`);
  }
}

/** A line as it was shown, with the verdict's codes, and whether the lines that were printed began with an `/allow`. */
export type ShownLine = Line & { id: string; reasons: string[]; overreach: boolean; allowButton: boolean };

/** Holds all that `apply` gives back against the model, and against what must always be true. */
export class Invariants implements Observer {
  /** What happened, for the tally and for tests: events by their type, refusals by their cause, and verdicts. */
  readonly seen: string[] = [];
  readonly lines: ShownLine[];
  readonly #revisions = new Map<string, number>();
  readonly #lost = new Set<string>();
  readonly #sessions = new Set<string>();
  readonly #documents = new Map<string, object>();
  #claimDue = false;

  constructor(
    private readonly github: MemoryRepository,
    readonly careful: boolean,
  ) {
    this.lines = github.past.shown as ShownLine[];
  }

  applying(place: Place, state: Frozen<Thread>, input: Input): void {
    if (this.careful) freeze([state, input]);
    this.#claimDue = false;
    if (input.kind !== "comment") return;
    const { by, words, via } = this.github.saidIn(input.comment.key);
    const [word] = words;
    if (word?.say !== "claim" || via !== "comment" || word.computed !== word.line.subject) return;
    const named = state.executions.find((one) => subjectNamed(one.digest as string) === word.computed);
    if (named?.revision !== word.line.revision || named.stage !== "pending" || actorOf(named.author as Account) !== by)
      return;
    const model = this.#model(place, word.computed, named.revision);
    this.#claimDue = !model.claimedAlready() && model.lack(true) === null;
  }

  applied(place: Place, input: Input, { state, events, documents, decision, response }: Applied): void {
    if (this.careful) for (const [name, document] of documents) this.#documents.set(name, document);
    const proposalOf = (id: string): Frozen<Proposal> =>
      state.executions.find((one) => one.id === id) ?? (state.pullRequest as Frozen<Proposal>);
    for (const { subject: id, event } of events) {
      this.seen.push(event.type);
      if (event.type === "approved" && event.allows) this.seen.push("allowed-by-button");
      if (this.careful) LedgerEvent.parse(event);
      if (event.type === "revised") this.#revised(id, event.revision);
      else if (event.type === "claimed") this.#claimed(place, proposalOf(id), event);
      else if (event.type === "decided" && this.careful) this.#replay(event);
    }
    for (const { refusal } of response?.refused ?? []) this.seen.push(`refused as ${refusal.cause}`);
    if (this.#claimDue) throw new BrokenInvariant("A claim that has authority was refused", this.seen.at(-1) as string);
    if (decision) this.#decided(place, proposalOf(input.kind === "settle" ? input.execution : ""), decision);
  }

  stored(state: Frozen<Thread>): Frozen<Thread> {
    for (const proposal of [state.pullRequest, ...state.executions])
      for (const { comment, waives, lost } of proposal?.approvals ?? []) {
        const key = `${comment} ${waives ?? "approval"} on ${proposal?.id}`;
        if (lost.length > 0) this.#lost.add(key);
        else if (this.#lost.has(key)) throw new BrokenInvariant("A lost approval came back", key);
      }
    if (!this.careful) return state;
    const read = JSON.parse(JSON.stringify(state));
    const parsed = {
      ...read,
      pullRequest: PullRequest.nullable().parse(read.pullRequest),
      objective: Objective.nullable().parse(read.objective),
      executions: Execution.array().parse(read.executions),
    };
    deepStrictEqual(parsed, read, "The state does not survive its schema");
    return parsed;
  }

  #model(place: Place, subject: Subject, revision: number): Authority {
    return new Authority(this.github.past, place, subject, revision);
  }

  #revised(id: string, revision: number): void {
    if (revision <= (this.#revisions.get(id) ?? 0))
      throw new BrokenInvariant("A revision repeats", `${revision} of ${id}`);
    this.#revisions.set(id, revision);
  }

  #claimed(place: Place, { author }: Frozen<Proposal>, { binding }: EventOf<"claimed">): void {
    const subject = subjectNamed(binding.digest);
    const model = this.#model(place, subject, binding.revision);
    const lack =
      subject.kind === "command" && model.claimedAlready() ? "its request has had a claim" : model.lack(false);
    const session = `claimed in ${binding.session}`;
    if (subject.kind === "command" && this.#sessions.has(session)) this.seen.push("repeated");
    this.#sessions.add(session);
    if (lack) throw new BrokenInvariant(`Claimed, though ${lack}`, subject.label);
    this.#claimDue = false;
    this.github.note({ is: "claimed", place, subject, by: actorOf(author as Account), returned: Infinity });
  }

  /** The App is about to send a dispatch that it has claimed. */
  sending(place: Place, subject: Subject, session: string): void {
    if (this.#sessions.has(session)) throw new BrokenInvariant("One approval gave two runs", session);
    this.#sessions.add(session);
    if (this.#model(place, subject, 0).recalled()) throw new BrokenInvariant("Dispatched after a no", subject.label);
    this.seen.push("dispatched");
  }

  #decided(place: Place, proposal: Frozen<Proposal>, decision: Decision): void {
    const { verdict, assessment } = decision;
    const { github } = this;
    const { id, revision, digest } = proposal;
    const reasons = verdict.reasons.map(({ code }) => code);
    const subject = "stage" in proposal ? subjectNamed(digest as string) : github.world.change;
    const model = this.#model(place, subject, revision);
    const green = verdict.outcome === "success";
    this.seen.push(...reasons);
    if (reasons[0] === "not-governed") {
      if (model.governed(true)) throw new BrokenInvariant("Not governed, though it has to be", subject.label);
      return;
    }
    if (subject.kind === "change" && !model.governed(false))
      throw new BrokenInvariant("Governed for no cause", subject.label);
    if (subjectNamed(digest as string) !== subject)
      throw new BrokenInvariant("Judged by another digest", subject.label);
    const lack = model.lack(!green);
    if (green && lack) throw new BrokenInvariant(`Green, though ${lack}`, subject.label);
    if (!green && !lack) throw new BrokenInvariant(`Red with ${reasons[0]}, though it has authority`, subject.label);
    if (this.careful)
      this.seen.push(
        green
          ? model.lack(true)
            ? "green in doubt"
            : "green for sure"
          : model.lack(false)
            ? "red for sure"
            : "red in doubt",
      );
    for (const reason of verdict.reasons) if (reason.code === "authorized" && reason.paired) this.seen.push("paired");
    github.note({ is: "other" });
    this.lines.push({
      at: github.now,
      place,
      subject,
      revision,
      green,
      id,
      reasons,
      overreach: assessment.overreach.length > 0,
      allowButton: nextStep(proposal as Proposal, decision).button === "allow",
    });
  }

  #replay({ facts, verdict }: EventOf<"decided">): void {
    const action = facts.digest && actionOf(subjectNamed(facts.digest));
    const contract = this.#documents.get(facts.contract) as Contract;
    const recorded = JSON.parse(JSON.stringify({ ...facts, action, contract })) as Facts;
    deepStrictEqual(JSON.stringify(decide(recorded)), JSON.stringify(verdict), "A decision does not replay");
  }
}

function freeze(value: unknown): void {
  if (typeof value !== "object" || value === null || Object.isFrozen(value)) return;
  for (const inner of Object.values(Object.freeze(value))) freeze(inner);
}
