import { Grants } from "./grants.ts";
import type { Spoken } from "./hindsight.ts";
import { type Actor, type Line, type Place, type Said, SRE } from "./record.ts";

/**
 * The model: whether one proposal has authority at the end of a history. It keeps no state and takes no steps. It goes
 * back over all that was said and done, by the rules of the user docs.
 */
export class Authority extends Grants {
  /** Why it may not pass. With `sure`, why it need not. Null if nothing stands in its way. */
  lack(sure: boolean): string | null {
    const bar = this.bar(sure);
    if (bar) return bar;
    const needed = this.needed(sure);
    if (needed > 0 && this.count(this.standing("approve", sure), sure) < needed) return "it is short of approvals";
    const team = this.entry?.approvers && this.standing("approve", sure).filter(({ by }) => SRE.includes(by));
    if (team && this.count(team, sure) === 0) return "nobody in its entry's team approved";
    if (this.needsCriterion && !this.covered(sure) && !this.permitted(sure)) return "no criterion covers it";
    if (this.unproved(sure)) return "its obligation is open";
    return null;
  }

  /** What no `/allow` or `/approve` gets past. */
  bar(sure: boolean): string | null {
    if (this.world.invalid) return "the policy is invalid";
    if (sure && this.subject.kind === "change" && !this.governed(true)) return "it may not be governed";
    if (this.entry?.deny) return "its entry denies it";
    if (this.denied(!sure)) return "it is denied";
    if (this.incapable(!sure)) return "it is outside the capability";
    const bound = this.world.rules.objectiveRequired || this.underObjective(!sure);
    return bound && !this.objective(sure) ? "its objective is not active" : null;
  }

  /** Whether a dispatch has been denied or lost its thread since it was claimed, or all who had approved it have taken that back. */
  recalled(): boolean {
    const claimed = this.facts("claimed").findLast(
      ({ place, subject }) => place === this.place && subject === this.subject,
    );
    const since = (said: Said): boolean => said.heard > (claimed?.at ?? 0) && said.missed < 0 && said.via === "comment";
    const aimed = (no: Spoken<"deny">): boolean => (no.word.subject ?? this.subject) === this.subject;
    const given = this.words("approve", this.place).filter(
      (yes) => yes.word.line?.subject === this.subject && !since(yes),
    );
    const denies = (no: Spoken<"deny">): boolean =>
      since(no) && aimed(no) && this.canWrite(no.by, no.heard) && !this.lifted(no, false);
    const here = ({ place }: { place: string }): boolean => place === this.place;
    const closed = this.facts("closed").find(here);
    if (claimed && closed && closed.at > claimed.at && this.facts("passed", closed.at).some(here)) return true;
    return this.words("deny", this.place).some(denies) || given.every((yes) => this.withdrawn(yes, true));
  }

  /** Whether a command has had a claim since it was last asked for. */
  claimedAlready(): boolean {
    const last = this.facts("claimed").findLast(
      ({ place, subject }) => place === this.place && subject === this.subject,
    );
    return last !== undefined && !this.asks(false).some(({ heard }) => heard > last.at);
  }

  unproved(sure: boolean): boolean {
    const waives = ({ by }: Said): boolean => this.canWrite(by) && !this.ruledOut(by, !sure);
    return this.world.rules.tests && !this.world.passing && !this.standing("waive", sure).some(waives);
  }

  /** Whether the builder's capability leaves it out. A run takes its one use by a claim, and a pull request by passing. */
  incapable(sure: boolean): boolean {
    const { subject, world } = this;
    const hands = [...this.actors(sure), ...(subject.kind === "change" ? this.redirectors(sure) : [])];
    if (world.rules.may === "anything" || !hands.includes("builder")) return false;
    if (world.rules.may === "src") return subject.kind === "change" ? subject.risk !== "moderate" : !sure;
    if (world.rules.may === "expired" || world.rival) return true;
    // A use that comes back is free from the next pass on.
    const asOf = sure ? this.now : (this.facts("passed").at(-1)?.at ?? 0) - 1;
    const counted = (at: number): boolean => this.worldAt(at).rules.may === "once";
    const runs = this.facts("claimed").filter(
      ({ by, at, returned, ...use }) =>
        by === "builder" && counted(at) && returned > (use.subject === subject ? this.now : asOf),
    );
    const pull = this.past.shown.filter((line) => line.subject.kind === "change" && line.green && counted(line.at));
    const kept = ({ at }: Line): boolean =>
      this.past.author === "builder" && this.always(at, (then) => then.pull !== "closed");
    return runs.length > 0 || (subject.kind !== "change" && pull.some((line) => !sure || kept(line)));
  }

  /** People count once, and two who are ruled out count as one if one of them is an admin. */
  count(given: Said[], sure: boolean): number {
    // One who turns out to be ruled out only afterwards may have to approve again, to be one of a pair.
    const known = given.filter((yes) => !sure || !this.ruledOut(yes.by, false) || this.ruledOutOf(yes, true));
    const people = [...new Set(known.map(({ by }) => by))].filter((by) => this.canWrite(by));
    const halves = people.filter((by) => this.ruledOut(by, !sure));
    const admins = halves.filter((by) => this.access(by) === "admin").length;
    return people.length - halves.length + Math.min(admins, Math.floor(halves.length / 2));
  }

  needed(sure: boolean): number {
    if (this.entry) return this.entry.approvals ?? 1;
    const { approvals } = this.world.rules;
    if (approvals > 0 || this.subject.risk === "low") return approvals;
    return !["critical", "moved"].includes(this.subject.risk) && this.standsIn(sure) ? 0 : 1;
  }

  covered(sure: boolean): boolean {
    return this.byPolicy(sure) || this.byObjective(sure) !== undefined || this.allows(sure).length > 0;
  }

  /** Whether the button that allows has been pressed for it. Its giver's renewal of the approval keeps the permission. */
  permitted(sure: boolean): boolean {
    if (this.underObjective(!sure)) return false;
    const standing = this.standing("approve", sure);
    const pressed = standing.filter(({ word }) => "allows" in word);
    const renewed = (yes: Said): boolean =>
      !sure &&
      this.words("approve", this.place).some(
        ({ by, word, heard }) => by === yes.by && word.allows && heard <= yes.heard,
      );
    return this.count([...pressed, ...standing.filter(renewed)], sure) > 0;
  }

  /** Whether a criterion takes the place of an approval. */
  standsIn(sure: boolean): boolean {
    if (this.world.rules.criterion === "all") return true;
    const agents = this.agents(!sure);
    const own: (Actor | null)[] = this.agents(sure);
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

  /** Where a denial counts. That of a dispatch or a command holds in every thread. */
  #threads(): Place | undefined {
    return this.subject.kind === "change" ? this.place : undefined;
  }

  denied(sure: boolean): boolean {
    return this.words("deny", this.#threads()).some((no) => {
      if (!this.canWrite(no.by, no.heard)) return false;
      if (!sure) return !this.lifted(no, true);
      const there = no.place === this.place ? this : new Authority(this.past, no.place, this.subject, 0);
      const aimed = no.word.subject === null || no.word.subject === this.subject;
      return aimed && no.via !== "app" && there.wasOpenTo(no) && !this.lifted(no, false);
    });
  }

  /** Whether its giver has approved or revoked since, or an admin who is not ruled out has revoked it. */
  lifted(no: Spoken<"deny">, sure: boolean): boolean {
    if (
      sure &&
      (no.place !== this.place || (this.subject.kind !== "change" && !this.alone({ ...no, heard: this.now })))
    )
      return false;
    const place = this.#threads();
    const later = (said: Said): boolean =>
      this.follows(said, no, sure) && this.isOwn(said) && (!sure || (this.reaches(said) && said.heard > no.heard));
    const revoked = this.words("revoke", place).some((one) => {
      const admin = this.access(one.by, one.heard) === "admin" && !this.ruledOutOf(one, !sure);
      const entitled = (one.word.whose ?? one.by) === no.by && (one.by === no.by || admin);
      return entitled && later(one) && (!sure || (one.tampered > this.now && one.place === no.place));
    });
    if (revoked) return true;
    const approvals = sure ? this.standing("approve", true) : this.words("approve", place);
    return approvals.some(
      (yes) => yes.by === no.by && later(yes) && this.canWrite(yes.by, yes.heard) && yes.tampered > yes.heard,
    );
  }
}
