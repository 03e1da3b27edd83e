import { Hindsight, type Spoken } from "./hindsight.ts";
import { acceptances, activeFor, ISSUE_AUTHOR, objectiveMoved, worksUnder } from "./objective.ts";
import type { Actor, Line, Past, Place, Rules, RunSubject, Said, Subject } from "./record.ts";
import { entryFor, isBot, SIGNER } from "./record.ts";

/** One proposal in hindsight: whose it is, what it works under, and when it was open to a comment. */
export class ProposalInHindsight extends Hindsight {
  constructor(
    past: Past,
    readonly place: Place,
    readonly subject: Subject,
  ) {
    super(past);
  }

  get needsCriterion(): boolean {
    return !this.entry && (this.subject.risk === "high" || this.subject.risk === "critical");
  }

  get entry(): ReturnType<typeof entryFor> {
    return entryFor(this.subject, this.world.rules);
  }

  /** The requests to run it, as heard. A `/dispatch` follows its ref, so it may stand for any commit. */
  asks(sure: boolean): Spoken<"ask">[] {
    const { kind, target, tip } = this.subject as RunSubject;
    const fits = ({ word: { subject }, via, heard }: Spoken<"ask">): boolean =>
      subject.kind === kind &&
      subject.target === target &&
      (kind === "dispatch" && via !== "gate"
        ? !sure || this.always(heard, (then) => then.tip === tip)
        : subject.tip === tip);
    const onItsWay = (at: number): boolean => this.facts("claimed").some((use) => use.at < at && at < use.returned);
    const allowed = ({ by, heard }: Said): boolean =>
      (isBot(by) || this.canWrite(by, heard)) &&
      (!sure || (this.worldAt(heard)[this.place] === "open" && !onItsWay(heard)));
    return this.words("ask", this.place)
      .filter((ask) => fits(ask) && allowed(ask))
      .sort((a, b) => a.heard - b.heard);
  }

  /** The accounts that capabilities and objectives go by. */
  actors(sure: boolean): Actor[] {
    if (this.subject.kind === "change") return this.agents(sure);
    const askers = [...new Set(this.asks(false).map(({ by }) => by))];
    return sure && askers.length > 1 ? [] : askers;
  }

  /** Whether `exclude` rules someone out at a moment. */
  ruledOut(by: Actor, sure: boolean, at = this.now): boolean {
    const { exclude, key } = this.worldAt(at).rules;
    if (exclude === "nobody" || (key && by === SIGNER)) return false;
    if (exclude === "requester" && this.underObjective(sure) && (!sure || at === this.now)) {
      const accepters = acceptances(this).map((one) => one.by);
      if (by === ISSUE_AUTHOR || (sure ? accepters.every((one) => one === by) : accepters.includes(by))) return true;
    }
    if (this.subject.kind !== "change") return this.actors(sure).includes(by);
    return by === this.past.author || this.pushes(sure, at).some((push) => push.by === by);
  }

  /** A comment is read under the policy of its pass, and before the pushes that followed it. */
  ruledOutOf(said: Said, sure: boolean): boolean {
    const when = sure ? [this.start(said, true), said.heard] : [said.heard];
    return when.every((at) => this.ruledOut(said.by, sure, at));
  }

  underObjective(sure: boolean): boolean {
    return worksUnder(this.#forObjective(), this.place, this.subject, this.actors(false), sure);
  }

  objective(sure: boolean, covering?: string): Spoken<"accept"> | undefined {
    const view = this.#forObjective();
    if (!this.underObjective(sure)) return undefined;
    if (view !== this && (sure ? objectiveMoved(this, view.now) : this.#issueChangedSince(view.now))) return undefined;
    return activeFor(view, this.actors(!sure), sure, covering);
  }

  /** Whether the issue was edited or closed since a moment, and before this second. */
  #issueChangedSince(at: number): boolean {
    const before = this.past.moments.findLast((_, index) => this.secondAt(index) < this.secondAt(this.now))?.world;
    const { version, issue } = this.world;
    const steady = before?.version === version && before.issue === issue;
    return steady && (issue === "closed" || version !== this.worldAt(at).version);
  }

  /** A merge closes the issue, so it starts from the objective as the pull request's last pass saw it. */
  #forObjective(): Hindsight {
    const last = this.past.shown.findLast(({ subject }) => subject.kind === "change");
    const merged = this.subject.kind === "change" && this.world.pull === "merged";
    return merged && last ? new Hindsight({ ...this.past, moments: this.past.moments.slice(0, last.at + 1) }) : this;
  }

  byPolicy(sure: boolean): boolean {
    const { criterion } = this.world.rules;
    if (criterion === "none" || (sure && this.subject.kind === "command")) return false;
    const mine = this.actors(sure).includes("builder") && !this.actors(!sure).some((by) => by !== "builder");
    return criterion === "all" || mine;
  }

  /** Whether two policies differ in a setting, or in an entry that matches its file, its workflow or one of its agents. */
  editBears(a: Rules, b: Rules, sure: boolean): boolean {
    const { kind, name } = this.subject;
    const has = (agent: Actor): boolean => {
      if (kind !== "change") return this.actors(sure).includes(agent);
      if (this.past.author === agent || sure) return this.past.author === agent;
      return this.facts("pushed").some(({ by }) => by === agent) || this.redirectors(false).includes(agent);
    };
    const covers = ({ criterion }: Rules): boolean =>
      criterion === "all" || (criterion === "builder" && has("builder"));
    const bears: Partial<Record<keyof Rules, () => boolean>> = {
      entries: () => [a.entries, b.entries].some((one) => one === name),
      criterion: () => kind !== "command" && (covers(a) || covers(b)),
      calls: () => entryFor(this.subject, a) !== entryFor(this.subject, b),
      may: () => has("builder"),
      trusted: () => has("helper"),
    };
    return a !== b && (Object.keys(a) as (keyof Rules)[]).some((key) => a[key] !== b[key] && (bears[key]?.() ?? true));
  }

  byObjective(sure: boolean): Spoken<"accept"> | undefined {
    return this.objective(sure, this.subject.name);
  }

  /** Whether the proposal had been shown, and still took commands when this one was heard. */
  wasOpenTo(said: Said): boolean {
    const same = ({ subject }: Line): boolean =>
      subject === this.subject || (subject.kind === "change" && this.subject.kind === "change");
    const line = this.past.shown.findLast((one) => one.at < said.written && one.place === this.place && same(one));
    if (!line) return false;
    const until = this.past.moments.slice(line.at, said.heard + 1);
    const { rules } = this.worldAt(line.at);
    const run = this.subject.kind !== "change";
    return until.every(
      ({ world, fact }) =>
        world[this.place] === "open" &&
        (run
          ? world.tip === this.worldAt(line.at).tip && fact.is !== "claimed"
          : !world.rules.trusted || world.rules === rules),
    );
  }

  /** Whether its thread had had no other proposal. */
  alone({ heard }: Said): boolean {
    const asks = this.words("ask", this.place).filter((ask) => ask.heard < heard);
    if (this.subject.kind === "change") return asks.length === 0;
    return this.place === "issue" && asks.every(({ word }) => word.subject === this.subject);
  }

  /** Whether the pull request has stayed open, and with the same agent. */
  sameSession(start: number, sure: boolean): boolean {
    if (!this.always(start, ({ pull }) => pull !== "closed")) return false;
    const pushes = this.pushes(false);
    return !pushes.some((push) => {
      const atWork = pushes.findLast(({ by, at }) => at < push.at && isBot(by))?.by ?? this.past.author;
      const { by } = push;
      if (!sure)
        return push.at > start && push.how === "change" && this.isAgent(by) && this.isAgent(atWork) && by !== atWork;
      const stranger = by === null || (isBot(by) && [atWork, ...this.agents(false)].some((one) => one !== by));
      return stranger && push.told > start;
    });
  }

  /** Whether an execution's session has ended since a comment: by its one use, a closing or a takeover. */
  surelyInterrupted(said: Said): boolean {
    const start = this.start(said, false);
    if (!said.words.some((word) => "repeats" in word) && this.#usedSince(said, start)) return true;
    const asks = this.asks(false);
    const closed = this.facts("closed", start).some(({ place }) => place === this.place);
    if (closed && asks.every(({ heard }) => this.worldAt(heard)[this.place] === "open")) return true;
    const asker = this.#askerBefore(said);
    const single = asks.every(({ heard, by }) => heard > said.heard || by === asker);
    return single && this.asks(true).some(({ by, heard }) => heard > said.heard && by !== asker);
  }

  /** The same, since `line` was shown. A claim with another digest, other arguments or a ref that moves may end it too. */
  maybeInterrupted(
    said: Said,
    line = this.past.shown.findLast((one) => one.at < said.written && this.#isThis(one)),
  ): boolean {
    if (!line || this.#usedSince(said, this.start(said, true))) return true;
    const { kind, tip } = this.subject as RunSubject;
    const claims = this.facts("claimed").filter((use) => this.#isThis(use) && use.at >= line.at);
    if (claims.some(({ at, returned }) => returned > this.now || at < said.heard)) return true;
    const asks = this.asks(false);
    const since = ({ heard }: Said): boolean => heard > line.at;
    const differs = ({ by, via, word }: Spoken<"ask">): boolean =>
      by !== this.#askerBefore(said) || word.subject !== this.subject || asks.some((other) => other.via !== via);
    const mismatched = ({ word }: Spoken<"claim">): boolean =>
      word.line.subject === this.subject && word.computed !== this.subject;
    return (
      (this.actors(false).length > 1 && asks.some(since)) ||
      this.words("ask", this.place).some((ask) => ask.word.subject.kind === kind && since(ask) && differs(ask)) ||
      this.words("claim", this.place).some((claim) => since(claim) && mismatched(claim)) ||
      !this.always(line.at, (world) => world[this.place] === "open" && world.tip === tip)
    );
  }

  #usedSince({ heard }: Said, start: number): boolean {
    return this.facts("claimed").some(
      (use) => this.#isThis(use) && use.at > Math.min(start, heard) && use.returned > this.now,
    );
  }

  #askerBefore(said: Said): Actor | undefined {
    return this.asks(false).findLast(({ heard }) => heard < said.heard)?.by;
  }

  #isThis({ place, subject }: { place: Place; subject: Subject }): boolean {
    return place === this.place && subject === this.subject;
  }
}
