import type { Account, Digest } from "../../core/ids.ts";
import type { EventOf, LedgerEvent } from "../../core/ledger/events.ts";
import type { LedgerEntry } from "../../core/ledger/ledger-entry.ts";
import { hasRun } from "../../core/thread/state.ts";
import { describeEvent } from "../describe-event.ts";
import { isWithin, type Period } from "./period.ts";
import type { Fortune, Incident, Moment, Story } from "./story.ts";

const VERDICTS = { success: "approved", action_required: "waiting", failure: "blocked" } as const;

/** A merge or a run that is on record as authorized. */
interface Use {
  kind: "merged" | "ran";
  at: string;
  withdrawn: boolean;
}

/** The approvals of one digest that were lost at one moment. */
export interface Loss {
  moment: Moment;
  approvers: Set<string>;
  from: Digest;
  /** What the digest became. Undefined if only the session or the contract changed. */
  to?: Digest | null;
  push?: EventOf<"pushed">;
}

/** Follows the entries about one subject, and keeps of them what a report needs. */
export class History {
  readonly timeline: Moment[] = [];
  readonly uses: Use[] = [];
  readonly losses: Loss[] = [];
  readonly approvers = new Set<string>();
  decision?: EventOf<"decided">;
  proposed?: EventOf<"proposed">;
  outside?: EventOf<"bypassed" | "noted">;
  governed = false;
  outcome: Fortune = "waiting";
  basis: Story["basis"] = null;
  secondsToApproval: number | null = null;

  /** When each digest was first judged in this session. It is null once the session has had an approval. */
  #shown: Map<Digest | null, string> | null = new Map();
  /** Whose approvals stand, and whose were ever used. */
  readonly #standing = new Set<string>();
  readonly #used = new Set<string>();
  readonly #approvals = new Set<string>();
  /** Who, being ruled out, first approved each digest. */
  readonly #halves = new Map<Digest, Account>();
  /** By session, and by session and claimant. */
  readonly #usesByName = new Map<string, Use>();
  readonly #lateDenials = new Map<string, Moment>();
  #claim?: EventOf<"claimed">;
  #push?: { at: string; event: EventOf<"pushed"> };
  #merged = false;
  #repeating = false;

  constructor(private readonly period: Period) {}

  /** After the period, only a withdrawal is followed: what is known to have lacked authority never counts as having had it. */
  follow({ seq, at, event }: LedgerEntry): void {
    const hindsight = event.type === "bypassed" && event.how === "withdrawn";
    if (Date.parse(at) >= this.period.until && !(hindsight && this.#useBehind(event))) return;
    const moment: Moment = { seq, at, type: event.type, incident: null, text: describeEvent(event) };
    this.timeline.push(moment);
    this.#note(event, moment);
    // A call that has run is judged again for its next repeat, and has run whatever that verdict is.
    if (!this.#repeating || event.type === "repeatable" || event.type === "bypassed")
      this.outcome = fortuneAfter(event) ?? this.outcome;
  }

  get voided(): string[] {
    return [...this.approvers].filter((login) => !this.#standing.has(login) && !this.#used.has(login));
  }

  count(moment: Moment, incident: Incident, note = moment.text): void {
    if (isWithin(this.period, moment.at)) Object.assign(moment, { incident, note });
  }

  #note(event: LedgerEvent, moment: Moment): void {
    const { at } = moment;
    switch (event.type) {
      case "proposed":
        [this.proposed, this.governed] = [event, true];
        break;
      case "session-started":
        if (this.#repeating) this.outcome = "waiting";
        [this.#shown, this.#repeating] = [new Map(), false];
        break;
      case "decided":
        this.#decide(event, at);
        break;
      case "approved":
        this.#approve(event, at);
        break;
      case "pushed":
        this.#notePush(event, at);
        break;
      case "approval-lost":
        if (this.#approvals.has(event.comment)) this.#lose(event, moment);
        break;
      case "approval-retracted":
        if (this.#approvals.has(event.comment)) this.#standing.delete(event.by.login);
        break;
      case "revoked":
        this.#standing.delete(event.of.login);
        break;
      case "denied":
        this.#standing.delete(event.by.login);
        if (!this.#merged) this.count(moment, "denial");
        else this.#lateDenials.set(event.comment, moment);
        if (this.#merged) moment.text = `${AFTER_MERGE}${moment.text}`;
        break;
      case "claimed":
        this.#claim = event;
        break;
      case "repeatable":
      case "concluded":
        this.#repeating ||= event.type === "repeatable";
        if (fortuneAfter(event) === "ran") this.#use("ran", at, this.#claim?.binding.session, this.#claim?.claimant);
        break;
      case "merged":
        this.#merged = true;
        if (event.authorized) this.#use("merged", at, event.binding?.session);
        break;
      case "bypassed":
        if (event.how === "withdrawn") this.#takeBack(event);
        this.outside = event;
        this.count(moment, fortuneAfter(event) === "observed" ? "observed" : "bypass");
        break;
      case "noted":
        this.outside = event;
        this.count(moment, "noted");
        break;
    }
  }

  #decide(event: EventOf<"decided">, at: string): void {
    const { facts, verdict } = event;
    this.decision = event;
    this.governed ||= facts.governed;
    if (!this.#shown?.has(facts.digest)) this.#shown?.set(facts.digest, at);
    const authorized = verdict.reasons.find((reason) => reason.code === "authorized");
    this.basis = authorized?.basis ?? this.basis;
    // Among them is an admin who is ruled out, and stood in for code owners.
    if (authorized?.basis === "approval") for (const { login } of authorized.by) this.approvers.add(login);
  }

  /** The approval of someone who is ruled out counts only once a second such person has given theirs. */
  #approve({ by, comment, binding: { digest }, ruledOut }: EventOf<"approved">, at: string): void {
    this.#standing.add(by.login);
    // One that outlasts an `/allow` is recorded again.
    if (this.#approvals.has(comment)) return;
    this.#approvals.add(comment);
    if (ruledOut) {
      const first = this.#halves.get(digest) ?? by;
      this.#halves.set(digest, first);
      if (first.id === by.id) return;
      this.approvers.add(first.login);
    }
    this.approvers.add(by.login);
    // The time in which an agent was still pushing is not the reviewer's.
    const waited = Date.parse(at) - Date.parse(this.#shown?.get(digest) ?? at);
    if (this.#shown && isWithin(this.period, at)) this.secondsToApproval ??= Math.max(0, Math.round(waited / 1000));
    this.#shown = null;
  }

  #lose({ by, binding: { digest: from }, mismatches }: EventOf<"approval-lost">, moment: Moment): void {
    this.#standing.delete(by.login);
    const last = this.losses.at(-1);
    if (last?.moment.at === moment.at && last.from === from) {
      last.approvers.add(by.login);
      return;
    }
    const to = mismatches.find((one) => one.code === "digest-mismatch")?.computed;
    const pushed = this.#push?.at === moment.at && this.#push.event.digest === to;
    this.losses.push({
      moment,
      approvers: new Set([by.login]),
      from,
      to,
      push: pushed ? this.#push?.event : undefined,
    });
  }

  /** Another agent's push ends the session, so the approvals are lost before the push is recorded. */
  #notePush(event: EventOf<"pushed">, at: string): void {
    this.#push = { at, event };
    const last = this.losses.at(-1);
    if (last?.moment.at === at && last.to === undefined && last.from !== event.digest)
      Object.assign(last, { to: event.digest, push: event });
  }

  #use(kind: Use["kind"], at: string, session = "", claimant = ""): void {
    const use = { kind, at, withdrawn: false };
    this.uses.push(use);
    for (const login of this.#standing) this.#used.add(login);
    this.#usesByName.set(`${session} `, use).set(`${session} ${claimant}`, use);
  }

  #useBehind({ binding, claimant = "" }: Withdrawal): Use | undefined {
    return this.#usesByName.get(`${binding.session} ${claimant}`);
  }

  /** A denial that it names was only heard after the merge, and had been written before. */
  #takeBack(event: Withdrawal): void {
    const use = this.#useBehind(event);
    if (use) use.withdrawn = true;
    for (const { comment } of event.withdrawals) {
      const denial = this.#lateDenials.get(comment);
      if (!denial) continue;
      denial.text = denial.text.replace(AFTER_MERGE, "");
      this.count(denial, "denial");
    }
  }
}

type Withdrawal = Extract<LedgerEvent, { how: "withdrawn" }>;

const AFTER_MERGE = "After the merge, ";

function fortuneAfter(event: LedgerEvent): Fortune | null {
  switch (event.type) {
    case "decided":
      return event.facts.governed ? VERDICTS[event.verdict.outcome] : null;
    case "released":
    case "noted":
      return event.type;
    case "session-ended":
      return event.cause === "closed" ? "closed" : null;
    case "repeatable":
      return "ran";
    case "concluded":
      return hasRun(event.fate) ? "ran" : "closed";
    case "merged":
      return event.authorized ? "merged" : "unguarded";
    case "bypassed":
      return "observed" in event && event.observed ? "observed" : "bypassed";
    default:
      return null;
  }
}
