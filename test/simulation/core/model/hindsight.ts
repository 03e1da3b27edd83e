import type { Actor, Agent, Fact, Moment, Past, Person, Place, Said, Word, World } from "./record.ts";
import { entryFor, isBot, SIGNER } from "./record.ts";

export type Spoken<S extends Word["say"]> = Said & { word: Word & { say: S } };
export type Dated<I extends Fact["is"]> = Fact & { is: I; at: number };

/**
 * Looks back over a history from its last moment. Where the docs leave an outcome open, as for two things in one second,
 * a question has two answers: with `sure` it says what must hold, and without it what may.
 */
export class Hindsight {
  readonly now: number;
  readonly world: World;

  constructor(readonly past: Past) {
    this.now = past.moments.length - 1;
    this.world = this.worldAt(this.now);
  }

  worldAt(at: number): World {
    return (this.past.moments[at] as Moment).world;
  }

  timeAt(at: number): number {
    return (this.past.moments[at] as Moment).time;
  }

  /** GitHub's clock has whole seconds. */
  secondAt(at: number): number {
    return Math.floor(this.timeAt(at) / 1000);
  }

  facts<I extends Fact["is"]>(is: I, after = -1): Dated<I>[] {
    const found: Dated<I>[] = [];
    for (let at = after + 1; at <= this.now; at++) {
      const { fact } = this.past.moments[at] as Moment;
      if (fact.is === is) found.push({ ...fact, at } as Dated<I>);
    }
    return found;
  }

  /** What the App has heard. Text that an edit brought says nothing. */
  words<S extends Word["say"]>(say: S, place?: Place): Spoken<S>[] {
    const found: Spoken<S>[] = [];
    for (const said of this.past.said)
      if (said.heard <= this.now && said.via !== "edit" && (!place || said.place === place))
        for (const word of said.words)
          if (word.say === say && this.counts(said, word)) found.push({ ...said, word } as Spoken<S>);
    return found;
  }

  /** Request changes is a denial only where reviews count, and `session` is refused where the call cannot repeat. */
  counts({ via, heard }: Said, word: Word): boolean {
    const { rules } = this.worldAt(heard);
    if (word.say === "approve" && word.repeats && word.line) return entryFor(word.line.subject, rules)?.repeat === true;
    return via !== "changes" || word.say !== "deny" || rules.reviews;
  }

  always(from: number, holds: (world: World) => boolean): boolean {
    for (let at = from; at <= this.now; at++) if (!holds(this.worldAt(at))) return false;
    return true;
  }

  /** The earliest moment from which a comment could count or, without `sure`, the latest. */
  start({ written, missed, heard }: Said, sure: boolean): number {
    const step = sure ? -1 : 1;
    let at = written;
    while (at > 0 && at < heard && this.secondAt(at + step) === this.secondAt(written)) at += step;
    return sure ? Math.max(at - 1, 0) : Math.max(at, missed);
  }

  /** Within a second, only two comments that came in time have an order. */
  follows(later: Said, earlier: Said, sure: boolean): boolean {
    const tied = this.secondAt(later.written) === this.secondAt(earlier.written);
    const ordered = !tied || [later, earlier].every(({ via, missed }) => via === "comment" && missed < 0);
    return ordered ? later.written > earlier.written : !sure && later.written !== earlier.written;
  }

  access(by: Actor, at = this.now): "none" | World["access"][Person] {
    return isBot(by) ? "none" : this.worldAt(at).access[by];
  }

  canWrite(by: Actor, at = this.now): boolean {
    return this.access(by, at) === "write" || this.access(by, at) === "admin";
  }

  /** Whether a person said it themselves, where a yes counts. */
  isOwn(said: Said): boolean {
    const { by, via, heard } = said;
    if (!this.vouched(said, this.worldAt(heard))) return false;
    return !isBot(by) && (via === "review" ? this.worldAt(heard).rules.reviews : via === "comment" || via === "button");
  }

  /** Whether an approver gave this yes, and its comment still stands. */
  grants(said: Said): boolean {
    return this.isOwn(said) && this.canWrite(said.by, said.heard) && said.tampered > this.now && !this.lapsed(said);
  }

  vouched({ by, key }: Said, { rules }: World): boolean {
    return by !== SIGNER || rules.key === 0 || rules.key === key;
  }

  /** Whether its giver has since had a key that did not sign it. */
  lapsed(said: Said): boolean {
    return said.by === SIGNER && !this.always(said.heard, (world) => this.vouched(said, world));
  }

  isAgent(by: Actor | null, at = this.now): by is Agent {
    return by === "builder" || (by === "helper" && !this.worldAt(at).rules.trusted);
  }

  /** The pushes but for updates that the App knew of at a moment. With `sure`, those that changed the digest. */
  pushes(sure: boolean, at = this.now): Dated<"pushed">[] {
    return this.facts("pushed").filter(
      (push) => push.at <= at && push.told <= at && push.how !== "update" && !(sure && push.how === "amend"),
    );
  }

  /** The agents that opened the pull request or pushed to it. A bot that is trusted now may have been one before. */
  agents(sure: boolean): Agent[] {
    const all = new Set([this.past.author, ...this.pushes(sure).map(({ by }) => by)]);
    return [...all].filter((by): by is Agent => (sure ? this.isAgent(by) : isBot(by)));
  }

  /** Those who reopened or retargeted it. The App sees only the last of each between two passes. */
  redirectors(sure: boolean): Actor[] {
    const reopenings = this.facts("reopened").filter(({ place }) => place === "pull");
    return (sure ? reopenings.slice(-1) : [...reopenings, ...this.facts("retargeted")]).map(({ by }) => by);
  }

  /** Whether the pull request is governed at a moment when the App looks at it. */
  governed(sure: boolean): boolean {
    const hands = [this.past.author, ...this.pushes(sure).map(({ by }) => by), ...this.redirectors(sure)];
    if (this.world.rules.key && hands.includes(SIGNER)) return true;
    if (this.world.rules.everyone || hands.some((by) => by === null || this.isAgent(by))) return true;
    if (sure)
      return this.past.shown.some(({ at, subject }) => subject.kind === "change" && this.worldAt(at).rules.everyone);
    return (
      !this.always(0, ({ rules }) => !rules.everyone) || (hands.includes("helper") && this.words("deny").length > 0)
    );
  }
}
