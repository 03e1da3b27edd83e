import type { Spoken } from "./hindsight.ts";
import { objectiveMoved } from "./objective.ts";
import { ProposalInHindsight } from "./proposal.ts";
import type { ChangeSubject, Line, Past, Place, Said, Subject, Word } from "./record.ts";
import { changeOf, isBot } from "./record.ts";

const LIFETIME = { change: 14 * 86_400_000, dispatch: 3_600_000, command: 3_600_000 };

type Yes = Spoken<"approve" | "waive">;

/** Which approvals, waivers and `/allow`s hold. `revision` is the App's own number, which only serves to rule one out. */
export class Grants extends ProposalInHindsight {
  constructor(
    past: Past,
    place: Place,
    subject: Subject,
    readonly revision: number,
  ) {
    super(past, place, subject);
  }

  /** A review's verdict is not about what is proposed to run. */
  override counts(said: Said, word: Word): boolean {
    const verdict = "reviewed" in word || (said.via === "changes" && word.say === "deny");
    return super.counts(said, word) && (!verdict || this.subject.kind === "change");
  }

  /** The approvals or waivers that hold for it now, whoever gave them. */
  standing(say: "approve" | "waive", sure: boolean): Yes[] {
    return this.words(say, this.place).filter((yes) => {
      const line =
        yes.word.line ?? ("reviewed" in yes.word ? this.meantByReview(yes, sure) : this.meantByBare(yes, sure));
      if (!line || !this.grants(yes) || this.withdrawn(yes, !sure)) return false;
      // A button's press has no time of its own.
      const given = yes.via === "button" ? (sure ? line.at : yes.heard) : yes.written;
      if (this.timeAt(this.now) - this.timeAt(given) > LIFETIME[this.subject.kind] + (sure ? -2000 : 2000))
        return false;
      if (sure && !this.undisturbed(yes, line)) return false;
      if (sure ? this.maybeRevised(yes, line) : this.surelyRevised(yes, line)) return false;
      if (this.subject.kind !== "change")
        return (
          line.subject === this.subject && !(sure ? this.maybeInterrupted(yes, line) : this.surelyInterrupted(yes))
        );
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

  /** GitHub's own Approve means what was last shown, if its commit has that, and that was the first or is ten minutes old. */
  meantByReview(yes: Yes, sure: boolean): Line | undefined {
    const lines = this.past.shown.filter(({ subject, at }) => subject.kind === "change" && at <= yes.written);
    const last = lines.at(-1);
    const seen = "reviewed" in yes.word ? yes.word.reviewed?.change : undefined;
    if (!last || !seen || last.subject.risk === "critical") return undefined;
    if (changeOf({ ...seen, base: (last.subject as ChangeSubject).base }) !== last.subject) return undefined;
    const differs = ({ subject, revision }: Line): boolean => subject !== last.subject || revision !== last.revision;
    const line = lines[lines.findLastIndex(differs) + 1] as Line;
    const age = this.timeAt(yes.written) - this.timeAt(line.at);
    const tied = this.past.said.some(
      ({ by, written }) =>
        by === yes.by && written !== yes.written && this.secondAt(written) === this.secondAt(yes.written),
    );
    const moved = this.facts("pushed").some(({ how, at }) => how === "detour" || at > line.at);
    if (sure && (this.needsCriterion || tied || moved || this.facts("retargeted").length > 0)) return undefined;
    return age >= 600_000 + (sure ? 2000 : -2000) ? line : this.meantByBare(yes, sure);
  }

  /** Whether nothing that its giver said since, and no doubt about when it was written, stands against a yes. */
  undisturbed(yes: Yes, line: Line): boolean {
    if (line.place !== this.place || this.secondAt(line.at) >= this.secondAt(yes.written)) return false;
    const since = yes.via === "button" ? { ...yes, written: line.at } : yes;
    // Between two passes, the App cannot tell which base a head had before it was pushed over.
    if (this.facts("retargeted", line.at).length > 0 && this.facts("pushed", line.at).length > 0) return false;
    if (this.withdrawn(since, false) || this.worldAt(yes.heard)[this.place] === "closed") return false;
    const later = (said: Said): boolean =>
      said.by === yes.by && said.written !== yes.written && this.follows(said, since, false);
    const again = [...this.words("approve", this.place), ...this.words("waive", this.place)].filter(later);
    if (yes.word.say === "waive" && this.words("deny", this.place).some(({ heard }) => heard > yes.heard)) return false;
    if (again.some((one) => one.tampered <= this.now || one.heard < yes.heard)) return false;
    return !this.words("deny", this.place).some(later);
  }

  /** Whether the contract differs from the one under which the line was shown, by more than the comment's own `/allow`. */
  surelyRevised(yes: Yes, line: Line): boolean {
    const own = yes.words.some((word) => word.say === "allow");
    if (this.editBears(this.worldAt(line.at).rules, this.world.rules, true)) return true;
    // With no objective, the `/allow` that a check asks for keeps approvals, and the lines that were printed with it.
    const asked = this.needsCriterion && !this.underObjective(true);
    const since = this.words("allow", this.place).filter(({ heard }) => heard > line.at);
    const raised = this.revision - line.revision;
    if (raised < 0 || raised > (asked ? since.length : Number(own))) return true;
    if (asked || own || !this.needsCriterion || this.byPolicy(false) || this.byObjective(false)) return false;
    const allows = this.allows(false);
    return allows.length > 0 && allows.every(({ heard }) => heard > yes.heard);
  }

  maybeRevised(yes: Yes, line: Line): boolean {
    const own = yes.words.find((word) => word.say === "allow");
    const { rules } = this.worldAt(line.at);
    const working = this.allows(true);
    const harmless = (allow: Spoken<"allow">): boolean => {
      if (allow.tampered > line.at && allow.tampered <= this.now) return false;
      if (allow.heard < line.at || allow.written === yes.written || isBot(allow.by)) return true;
      if (allow.word.name !== this.subject.name) return false;
      if (working.some(({ heard }) => heard < line.at)) return true;
      const unasked = this.needsCriterion && !this.underObjective(false) && !this.byPolicy(false);
      if (unasked && this.subject === line.subject && this.always(line.at, ({ change }) => change === line.subject))
        return true;
      if (!own) return false;
      // The lines of a pair count together, as soon as the second of them has pasted theirs.
      const first = working.find(({ heard }) => heard === Math.min(...working.map((one) => one.heard)));
      const half = this.ruledOutOf(allow, true);
      if (allow.heard < yes.heard) return half && !this.allows(false).some(({ heard }) => heard < yes.heard);
      const replaced = this.words("approve").some(({ by, heard }) => by === yes.by && heard > yes.heard);
      return first?.written === yes.written || (half && !replaced && this.words("allow").length === 2);
    };
    const steady = this.facts("passed", line.at).every(
      ({ at }) => !this.editBears(rules, this.worldAt(at).rules, false),
    );
    // An edit may have met another digest, and a return to one from before an edit starts a revision.
    const edited = !this.always(0, (then) => then.rules === rules);
    if (edited && this.facts("pushed", line.at).length + this.facts("retargeted", line.at).length > 0) return true;
    // It was copied for an earlier change.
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
      (one) => !this.ruledOutOf(one, !sure) || given.some((other) => paired(one, other) && other.heard < one.heard),
    );
    if (!sure) return working;
    // One that repeats another adds nothing, and so goes when that one does.
    const gone = this.words("allow", this.place).filter((one) => one.tampered <= this.now || this.lapsed(one));
    return working.filter((one) => !gone.some(({ heard, tampered }) => heard < one.heard && one.heard < tampered));
  }

  isFirst(allow: Said): boolean {
    return this.allows(false).every(({ heard }) => heard >= allow.heard);
  }

  /** Whether a comment surely got to this proposal, and was not turned away for coming late. */
  reaches(said: Said): boolean {
    if (said.missed >= 0 || !this.wasOpenTo(said)) return false;
    if (said.via === "review" && !this.always(said.heard, ({ rules }) => rules.reviews)) return false;
    if (this.subject.kind !== "change" && this.maybeInterrupted(said)) return false;
    const named = said.words.some((word) => word.say === "approve" && word.line?.subject === this.subject);
    return (named || this.alone(said)) && !this.withdrawn(said, false, said.heard);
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
}
