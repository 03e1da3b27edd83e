import { Hindsight, type Spoken } from "./hindsight.ts";
import { acceptances, activeFor, ISSUE_AUTHOR, OBJECTIVE_COVERS, objectiveMoved, worksUnder } from "./objective.ts";
import type { Actor, ChangeSubject, Line, Past, Place, RunSubject, Said, Subject } from "./record.ts";
import { isBot } from "./record.ts";

const LIFETIME = { change: 14 * 86_400_000, dispatch: 3_600_000, command: 3_600_000 };

type Yes = Spoken<"approve" | "waive">;

/**
 * The model: whether one proposal has authority at the end of a history. It keeps no state and takes no steps. It goes
 * back over all that was said and done, by the rules of the user docs. `revision` is the App's own number, which only
 * ever serves to rule an approval out.
 */
export class Authority extends Hindsight {
  constructor(
    past: Past,
    readonly place: Place,
    readonly subject: Subject,
    readonly revision: number,
  ) {
    super(past);
  }

  /** Why it may not pass. With `sure`, why it need not. Null if nothing stands in its way. */
  lack(sure: boolean): string | null {
    const bar = this.bar(sure);
    if (bar) return bar;
    const needed = this.needed(sure);
    if (needed > 0 && this.count(this.standing("approve", sure), sure) < needed) return "it is short of approvals";
    if (["high", "critical"].includes(this.subject.risk) && !this.covered(sure)) return "no criterion covers it";
    if (this.unproved(sure)) return "its obligation is open";
    return null;
  }

  /** What no `/allow` or `/approve` gets past. */
  bar(sure: boolean): string | null {
    if (this.world.invalid) return "the policy is invalid";
    if (sure && this.subject.kind === "change" && !this.governed(true)) return "it may not be governed";
    if (this.denied(!sure)) return "it is denied";
    if (this.incapable(!sure)) return "it is outside the capability";
    const bound = this.world.rules.objectiveRequired || this.underObjective(!sure);
    return bound && !this.objective(sure) ? "its objective is not active" : null;
  }

  /** Whether a dispatch has been denied since it was claimed, or all who had approved it have taken that back. */
  recalled(): boolean {
    const claimed = this.facts("claimed").findLast(
      ({ place, subject }) => place === this.place && subject === this.subject,
    );
    const since = (said: Said): boolean => said.heard > (claimed?.at ?? 0) && said.missed < 0 && said.via === "comment";
    const aimed = (no: Spoken<"deny">): boolean => (no.word.subject ?? this.subject) === this.subject;
    const given = this.words("approve", this.place).filter(
      (yes) => yes.word.line?.subject === this.subject && !since(yes),
    );
    return (
      this.words("deny", this.place).some(
        (no) => since(no) && aimed(no) && this.canWrite(no.by, no.heard) && !this.lifted(no, false),
      ) || given.every((yes) => this.withdrawn(yes, true))
    );
  }

  unproved(sure: boolean): boolean {
    const waives = ({ by }: Said): boolean => this.canWrite(by) && !this.ruledOut(by, !sure);
    return this.world.rules.tests && !this.world.passing && !this.standing("waive", sure).some(waives);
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

  underObjective(sure: boolean): boolean {
    return worksUnder(this.#forObjective(), this.place, this.subject, this.actors(false), sure);
  }

  objective(sure: boolean): Spoken<"accept"> | undefined {
    const view = this.#forObjective();
    if (!this.underObjective(sure)) return undefined;
    if (view !== this && (sure ? objectiveMoved(this, view.now) : this.#issueChangedSince(view.now))) return undefined;
    return activeFor(view, this.actors(!sure), sure);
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

  incapable(sure: boolean): boolean {
    const { subject, world } = this;
    const hands = [...this.actors(sure), ...(subject.kind === "change" ? this.redirectors(sure) : [])];
    if (world.rules.may === "anything" || !hands.includes("builder")) return false;
    if (world.rules.may === "src") return subject.kind === "change" ? subject.risk !== "moderate" : !sure;
    if (world.rules.may === "expired" || world.rival) return true;
    const counted = (at: number): boolean => this.worldAt(at).rules.may === "once";
    const runs = this.facts("claimed").filter(
      ({ by, at, returned }) => by === "builder" && counted(at) && returned > this.now,
    );
    const pull = this.past.shown.filter((line) => line.subject.kind === "change" && line.green && counted(line.at));
    const kept = ({ at }: Line): boolean =>
      this.past.author === "builder" && this.always(at, (then) => then.pull !== "closed");
    return runs.length > 0 || (subject.kind !== "change" && pull.some((line) => !sure || kept(line)));
  }

  /** Whether `exclude` rules someone out at a moment. */
  ruledOut(by: Actor, sure: boolean, at = this.now): boolean {
    const { exclude } = this.worldAt(at).rules;
    if (exclude === "nobody") return false;
    if (exclude === "requester" && this.underObjective(sure) && (!sure || at === this.now)) {
      const accepters = acceptances(this).map((one) => one.by);
      if (by === ISSUE_AUTHOR || (sure ? accepters.every((one) => one === by) : accepters.includes(by))) return true;
    }
    if (this.subject.kind !== "change") return this.actors(sure).includes(by);
    return by === this.past.author || this.pushes(sure, at).some((push) => push.by === by);
  }

  /** People count once, and two who are ruled out count as one if one of them is an admin. */
  count(given: Said[], sure: boolean): number {
    const people = [...new Set(given.map(({ by }) => by))].filter((by) => this.canWrite(by));
    const halves = people.filter((by) => this.ruledOut(by, !sure));
    const admins = halves.filter((by) => this.access(by) === "admin").length;
    return people.length - halves.length + Math.min(admins, Math.floor(halves.length / 2));
  }

  needed(sure: boolean): number {
    const { approvals } = this.world.rules;
    if (approvals > 0 || this.subject.risk === "low") return approvals;
    return this.subject.risk !== "critical" && this.standsIn(sure) ? 0 : 1;
  }

  covered(sure: boolean): boolean {
    return this.byPolicy(sure) || this.byObjective(sure) !== undefined || this.allows(sure).length > 0;
  }

  byPolicy(sure: boolean): boolean {
    const { criterion } = this.world.rules;
    if (criterion === "none" || (sure && this.subject.kind === "command")) return false;
    const mine = this.actors(sure).includes("builder") && !this.actors(!sure).some((by) => by !== "builder");
    return criterion === "all" || mine;
  }

  byObjective(sure: boolean): Spoken<"accept"> | undefined {
    return OBJECTIVE_COVERS.includes(this.subject.name) ? this.objective(sure) : undefined;
  }

  /** Whether a criterion takes the place of an approval. */
  standsIn(sure: boolean): boolean {
    if (this.world.rules.criterion === "all") return true;
    const agents = this.agents(!sure);
    const own: (Actor | null)[] = this.agents(sure).length > 0 ? this.agents(sure) : [];
    if (!sure || agents.length === 0) own.push(this.past.author);
    if (this.pushes(!sure).some(({ by }) => !own.includes(by))) return false;
    const couldApprove = (said: Said): boolean =>
      this.canWrite(said.by) && (!sure || !this.ruledOut(said.by, false)) && !this.withdrawn(said, !sure);
    const objective = this.byObjective(sure);
    return (
      this.byPolicy(sure) ||
      (objective !== undefined && (sure ? couldApprove(objective) : this.canWrite(objective.by))) ||
      (agents.length < 2 && this.allows(sure).some((one) => couldApprove(one) && (!sure || this.isFirst(one))))
    );
  }

  /** The `/allow`s that cover it. One from someone who is ruled out needs a second. */
  allows(sure: boolean): Spoken<"allow">[] {
    const given = this.words("allow", this.place).filter(
      (one) => one.word.name === this.subject.name && this.grants(one) && (!sure || this.reaches(one)),
    );
    const admin = ({ by, heard }: Said): boolean => this.access(by, heard) === "admin";
    const paired = (one: Said, other: Said): boolean =>
      other.by !== one.by &&
      (admin(one) || admin(other)) &&
      !(sure && (this.withdrawn(one, false) || this.withdrawn(other, false)));
    const working = given.filter(
      (one) =>
        !this.ruledOut(one.by, !sure, sure ? one.heard : this.start(one, true)) ||
        given.some((other) => paired(one, other) && other.heard < one.heard),
    );
    if (!sure) return working;
    // One that repeats another adds nothing, and so goes when that one does.
    const gone = this.words("allow", this.place).filter(({ tampered }) => tampered <= this.now);
    return working.filter((one) => !gone.some(({ heard, tampered }) => heard < one.heard && one.heard < tampered));
  }

  isFirst(allow: Said): boolean {
    return this.allows(false).every(({ heard }) => heard >= allow.heard);
  }

  /** Whether a comment surely got to this proposal, and was not turned away for coming late. */
  reaches(said: Said): boolean {
    if (said.missed >= 0 || !this.wasOpenTo(said)) return false;
    if (this.subject.kind !== "change" && this.interrupted(said, true)) return false;
    const named = said.words.some((word) => word.say === "approve" && word.line?.subject === this.subject);
    return (named || this.alone(said)) && !this.withdrawn(said, false, said.heard);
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

  /** Whether its giver, or an admin, has taken a yes back since. */
  withdrawn(yes: Said, sure: boolean, until = this.now): boolean {
    const noes = [...this.words("cancel", this.place), ...this.words("revoke", this.place)];
    return noes.some((no) => {
      // Only an approval is sure to outlast a no that was written before it and delivered after it.
      const overtaken = !sure && no.heard > yes.heard && (yes as Partial<Yes>).word?.say !== "approve";
      if (no.heard > until || !(overtaken || this.follows(no, yes, sure)) || (sure && no.tampered < no.heard))
        return false;
      const whose = no.word.say === "revoke" ? no.word.whose : null;
      if ((whose ?? no.by) !== yes.by) return false;
      if (no.by === yes.by && !(sure && whose)) return true;
      return this.access(no.by, no.heard) === "admin" && (!sure || (no.via !== "app" && no.heard > yes.heard));
    });
  }

  denied(sure: boolean): boolean {
    return this.words("deny", this.subject.kind === "change" ? "pull" : undefined).some((no) => {
      if (!this.canWrite(no.by, no.heard)) return false;
      if (!sure) return !this.lifted(no, true);
      const there = no.place === this.place ? this : new Authority(this.past, no.place, this.subject, 0);
      const aimed = no.word.subject === null || no.word.subject === this.subject;
      return aimed && no.via !== "app" && there.wasOpenTo(no) && !this.lifted(no, false);
    });
  }

  lifted(no: Spoken<"deny">, sure: boolean): boolean {
    if (
      sure &&
      (no.place !== this.place || (this.subject.kind !== "change" && !this.alone({ ...no, heard: this.now })))
    )
      return false;
    const place = this.subject.kind === "change" ? "pull" : undefined;
    const later = (said: Said): boolean =>
      this.follows(said, no, sure) && this.isOwn(said) && (!sure || (this.reaches(said) && said.heard > no.heard));
    const revoked = this.words("revoke", place).some((one) => {
      const admin =
        this.access(one.by, one.heard) === "admin" &&
        !this.ruledOut(one.by, !sure, sure ? one.heard : this.start(one, true));
      const entitled = (one.word.whose ?? one.by) === no.by && (one.by === no.by || admin);
      return entitled && later(one) && (!sure || (one.tampered > this.now && one.place === no.place));
    });
    if (revoked) return true;
    const approvals = sure ? this.standing("approve", true) : this.words("approve", place);
    return approvals.some(
      (yes) => yes.by === no.by && later(yes) && this.canWrite(yes.by, yes.heard) && yes.tampered > yes.heard,
    );
  }

  /** The approvals or waivers that hold for it now, whoever gave them. */
  standing(say: "approve" | "waive", sure: boolean): Yes[] {
    return this.words(say, this.place).filter((yes) => {
      const line = yes.word.line ?? this.meantByBare(yes, sure);
      if (!line || !this.grants(yes) || this.withdrawn(yes, !sure)) return false;
      // A button's press has no time of its own.
      const given = yes.via === "button" ? (sure ? line.at : yes.heard) : yes.written;
      if (this.timeAt(this.now) - this.timeAt(given) > LIFETIME[this.subject.kind] + (sure ? -2000 : 2000))
        return false;
      if (sure && !this.undisturbed(yes, line)) return false;
      if (this.revised(yes, line, sure)) return false;
      if (this.subject.kind !== "change") return line.subject === this.subject && !this.interrupted(yes, sure, line);
      return (
        line.subject.kind === "change" &&
        this.sameChange(yes, line.subject, sure) &&
        this.sameSession(sure ? line.at : this.start(yes, false), sure)
      );
    });
  }

  /** A bare `/approve` means the only digest that a pull request has had, at revision 1, once that is published. */
  meantByBare(yes: Yes, sure: boolean): Line | undefined {
    const line = this.past.shown.find(({ subject }) => subject.kind === "change");
    if (!line || line.at > yes.written || line.revision !== 1 || line.subject.risk === "critical") return undefined;
    const until = sure ? yes.heard : this.start(yes, true);
    // The App computes the digests of earlier heads against the base that it finds.
    const same = (change: ChangeSubject): boolean =>
      change === line.subject || (!sure && change.base !== (line.subject as ChangeSubject).base);
    const only = this.past.moments.slice(0, until + 1).every(({ world }) => same(world.change));
    const detour = this.pushes(false, until).some(({ how }) => how === "detour");
    return only && !detour && (!sure || this.alone(yes)) ? line : undefined;
  }

  /** Whether nothing that its giver said since, and no doubt about when it was written, stands against a yes. */
  undisturbed(yes: Yes, line: Line): boolean {
    if (line.place !== this.place || this.secondAt(line.at) >= this.secondAt(yes.written)) return false;
    const since = yes.via === "button" ? { ...yes, written: line.at } : yes;
    if (this.withdrawn(since, false) || this.worldAt(yes.heard)[this.place] === "closed") return false;
    const later = (said: Said): boolean =>
      said.by === yes.by && said.written !== yes.written && this.follows(said, since, false);
    const again = [...this.words("approve", this.place), ...this.words("waive", this.place)].filter(later);
    if (yes.word.say === "waive" && this.words("deny", this.place).some(({ heard }) => heard > yes.heard)) return false;
    if (again.some((one) => one.tampered <= this.now || one.heard < yes.heard)) return false;
    return !this.words("deny", this.place).some(later);
  }

  /** Whether the contract differs from the one under which the line was shown, by more than the comment's own `/allow`. */
  revised(yes: Yes, line: Line, sure: boolean): boolean {
    const own = yes.words.find((word) => word.say === "allow");
    const { rules } = this.worldAt(line.at);
    if (!sure) {
      const late = (allow: Said): boolean => allow.heard > yes.heard;
      const others = this.byPolicy(false) || this.byObjective(false) !== undefined;
      const allows = this.allows(false);
      if (
        !others &&
        ["high", "critical"].includes(this.subject.risk) &&
        allows.length > 0 &&
        allows.every(late) &&
        !own
      )
        return true;
      return rules !== this.world.rules || ![0, own ? 1 : 0].includes(this.revision - line.revision);
    }
    const working = this.allows(true);
    const harmless = (allow: Spoken<"allow">): boolean => {
      if (allow.tampered > line.at && allow.tampered <= this.now) return false;
      if (allow.heard < line.at || allow.written === yes.written || isBot(allow.by)) return true;
      if (allow.word.name !== this.subject.name) return false;
      if (working.some(({ heard }) => heard < line.at)) return true;
      if (!own) return false;
      // The lines of a pair count together, as soon as the second of them has pasted theirs.
      const first = working.find(({ heard }) => heard === Math.min(...working.map((one) => one.heard)));
      const half = this.ruledOut(allow.by, true, this.start(allow, true));
      if (allow.heard < yes.heard) return half && !this.allows(false).some(({ heard }) => heard < yes.heard);
      return first?.written === yes.written || (half && this.words("allow").length === 2);
    };
    const steady = this.facts("passed", line.at).every(({ at }) => this.worldAt(at).rules === rules);
    // An `/allow` that is refused takes the approval below it along.
    if (own && own.name !== this.subject.name) return true;
    return !steady || objectiveMoved(this, line.at) || !this.words("allow", this.place).every(harmless);
  }

  /** Whether the pull request has had the approved change ever since, but for clean updates that the policy carries over. */
  sameChange(yes: Yes, approved: ChangeSubject, sure: boolean): boolean {
    const start = this.start(yes, sure);
    const carries = this.world.rules.carryOver && yes.word.say === "approve" && approved.risk !== "critical";
    const same = (change: ChangeSubject): boolean =>
      change === approved ||
      (carries && change.risk === approved.risk && change.draft === approved.draft && change.base === approved.base);
    if (sure && [start, this.start(yes, false)].some((at) => this.worldAt(at).change !== approved)) return false;
    const detour = this.facts("pushed", start).some(({ how, told }) => how === "detour" && (sure || told <= this.now));
    return !detour && this.always(start, ({ change }) => same(change));
  }

  /** Whether the pull request has stayed open, and with the same agent. */
  sameSession(start: number, sure: boolean): boolean {
    if (!this.always(start, ({ pull }) => pull !== "closed")) return false;
    const pushes = this.pushes(false);
    return !pushes.some((push) => {
      const atWork = pushes.findLast(({ by, at }) => at < push.at && isBot(by))?.by ?? this.past.author;
      if (sure)
        return (
          push.told > start &&
          (push.by === null ||
            (isBot(push.by) && this.agents(false).some((one) => one !== push.by)) ||
            (isBot(push.by) && push.by !== atWork))
        );
      return (
        push.at > start && push.how === "change" && this.isAgent(push.by) && this.isAgent(atWork) && push.by !== atWork
      );
    });
  }

  /** Whether an execution's session has ended since a comment: by its one use, a takeover, a mismatch or a closing. */
  interrupted(said: Said, sure: boolean, line?: Line): boolean {
    const start = this.start(said, sure);
    const runs = this.facts("claimed").filter(({ place, subject }) => place === this.place && subject === this.subject);
    if (runs.some(({ at, returned }) => at > Math.min(start, said.heard) && returned > this.now)) return true;
    const asks = this.asks(!sure);
    const asker = this.asks(false).findLast(({ heard }) => heard < said.heard)?.by;
    const wrong = this.words("claim", this.place).filter(
      ({ word }) => word.line.subject === this.subject && word.computed !== this.subject,
    );
    const closed = this.facts("closed", start).some(({ place }) => place === this.place);
    if (!sure) {
      const openWhenAsked = this.asks(false).every(({ heard }) => this.worldAt(heard)[this.place] === "open");
      const single = this.asks(false).every(({ heard, by }) => heard > said.heard || by === asker);
      return (closed && openWhenAsked) || (single && asks.some(({ by, heard }) => heard > said.heard && by !== asker));
    }
    const last =
      line ??
      this.past.shown.findLast(
        ({ at, place, subject }) => at < said.written && place === this.place && subject === this.subject,
      );
    if (!last || runs.some(({ at, returned }) => at >= last.at && (returned > this.now || at < said.heard)))
      return true;
    const disturbs = (ask: Spoken<"ask">): boolean =>
      ask.heard > last.at && (ask.by !== asker || ask.word.subject !== this.subject || ask.via !== asks[0]?.via);
    return (
      (this.actors(false).length > 1 && asks.some(({ heard }) => heard > last.at)) ||
      this.words("ask", this.place).some((ask) => ask.word.subject.kind === this.subject.kind && disturbs(ask)) ||
      wrong.some(({ heard }) => heard > last.at) ||
      !this.always(last.at, (world) => world[this.place] === "open" && world.tip === (this.subject as RunSubject).tip)
    );
  }
}
