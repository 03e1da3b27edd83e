import { all, any, type Bounds, doubt, known, oneOf } from "./bounds.ts";
import { type Outlook, writes } from "./facts.ts";
import type { Provenance } from "./provenance.ts";
import type { Revision, Revisions } from "./revisions.ts";
import { ADMIN, type Said } from "./said.ts";

/** An approval or a waiver. */
export interface Grant {
  /** The digest that it is for, and with it all that it may have been carried over to. */
  digest: string;
  digests: Set<string>;
  revision: Revision;
  /** Its digest was the pull request's at some moment at which the App may have heard it. */
  matched: boolean;
  unbroken: Bounds;
}

/** One command, review or press of a button. */
export interface Word {
  said: Said;
  at: number;
  /** A press carries no time, so its approval dates from whenever the App hears of it. */
  latest: number;
  /** The App has had time to hear it, so `obeyed` is final. */
  heard: boolean;
  obeyed: Bounds;
  /** Its comment was neither edited nor deleted. */
  intact: Bounds;
  grant?: Grant;
  /** For an `/allow`. `alone` says that it took effect with no second person, and `end` ends the earlier revisions. */
  allowance?: { paths: string[]; alone: Bounds; end(): void };
}

/** The pull request at one moment at which the App may hear a word. */
export interface Moment {
  open: boolean;
  digest: string | null;
  outlook: Outlook;
}

/** What people have said to one pull request, and what of that the App may and must have obeyed. */
export class Words {
  readonly #words: Word[] = [];

  constructor(
    private readonly revisions: Revisions,
    private readonly provenance: Provenance,
    /** Whether an `/allow` of these paths may be the one that the check asks for, which voids nothing. */
    private readonly mayBeAsked: (paths: string[]) => boolean,
  ) {}

  get people(): string[] {
    return [...new Set(this.#words.map(({ said }) => said.by))];
  }

  /** An approval or a waiver stands for `digest` at the revision `named`, and `surely` says that the App has to take it so. */
  say(said: Said, digest: string | undefined, named: Revision | undefined, surely: boolean, now: number): void {
    let revision = named;
    if ("allow" in said && said.allow) revision = this.#allow(said, said.allow, revision, now);
    if (said.command === "allow") return;
    const word = this.#newWord(said, now);
    if (said.command === "approve" || said.command === "waive") {
      if (!digest || !revision) return;
      word.grant = { digest, digests: new Set([digest]), revision, matched: false, unbroken: known(true) };
      word.obeyed.must &&= surely && revision.digests.get(digest) === true;
    }
    // Nothing tells a press that came late from one that was made before its giver's other words.
    const { by, since = Number.POSITIVE_INFINITY } = said;
    if (this.#words.some((other) => other.said.by === by && other.at >= since)) word.obeyed.must = false;
    this.#words.push(word);
  }

  /** A comment was edited or deleted. With `late`, that came after the merge, which the App may have read first. */
  tamper(id: number, late: boolean): (() => void)[] {
    return this.#words
      .filter(({ said }) => said.id === id)
      .flatMap((word) => {
        const ends = word.allowance && this.#allows(word).must;
        const traces = [doubt([word.intact])];
        if ((word.grant || word.allowance) && !word.heard) word.obeyed.must = false;
        const end = word.allowance && this.revisions.doubt();
        return late ? [] : end && ends ? [...traces, end] : traces;
      });
  }

  /** Something else happened in this second, and GitHub's times give no order within one. */
  crowd(now: number, redirected: boolean): void {
    const recent = this.#words.filter(({ at }) => at === now);
    for (const { said, obeyed, grant } of recent) {
      const mixed = recent.some(
        (other) => other.said.by === said.by && (other.said.via !== said.via || other.said.verdict !== said.verdict),
      );
      const bare = said.command === "approve" && said.line === null;
      if (bare || (grant && redirected) || (mixed && said.command !== "withdraw")) obeyed.must = false;
    }
  }

  /** A merge came in this second, and the App counts what it had not read by then as later. */
  overtake(now: number): void {
    for (const { at, obeyed } of this.#words) if (at === now) obeyed.must = false;
  }

  /** The App may hear a word at any moment until it has caught up, and this is one of them. */
  weigh({ open, digest, outlook }: Moment): void {
    for (const word of this.#words.filter(({ heard }) => !heard)) {
      const { said, obeyed, grant, allowance } = word;
      const ruledOut = this.provenance.ruledOut(said.by, outlook);
      const entitled = all(
        // Anyone can take back their own word.
        said.command === "revoke" || said.command === "withdraw" ? known(true) : writes(said.by, outlook),
        known(said.via !== "review" || !(grant || allowance || said.verdict) || outlook.policy.reviewsCount),
        said.command === "waive" ? this.provenance.eligible(said.by, outlook) : known(true),
      );
      const matches = open && grant?.digest === digest;
      if (grant) grant.matched ||= matches;
      obeyed.may ||= entitled.may && (grant ? grant.matched : this.provenance.governed.may);
      obeyed.must &&= entitled.must && (!grant || matches) && (!allowance || open) && !outlook.rightsChanged;
      if (allowance)
        allowance.alone = { may: allowance.alone.may || !ruledOut.must, must: allowance.alone.must && !ruledOut.may };
      if (said.via === "button") word.latest = outlook.now;
    }
  }

  /** The App has had time for all that was said. The returned function has to follow the revisions' catching up. */
  catchUp(now: number, vanished: boolean, merged: boolean): (detour: boolean) => void {
    const unheard = this.#words.filter(({ heard }) => !heard);
    for (const word of unheard) {
      const button = word.said.via === "button";
      word.heard = true;
      // Only its webhook tells of it, and that may have been lost. After a merge was judged, it still counts if it
      // is a no. A `/revoke` comes too late to lift a denial that has been recorded as a bypass by then.
      const unlisted = button || (word.said.verdict && word.grant !== undefined) || !word.intact.must;
      const { command, by } = word.said;
      const lifts = command === "revoke" && this.#own(by).some(({ said }) => said.command === "deny");
      const no = ["deny", "revoke", "withdraw"].includes(command) && !lifts;
      word.obeyed.must &&= word.obeyed.may && !(unlisted && (vanished || (merged && !no)));
      if (button) word.latest = now;
      if (word.allowance && this.#allows(word).must) word.allowance.end();
    }
    return (detour) => {
      for (const { grant, obeyed } of unheard) if (grant) obeyed.must &&= grant.revision.inForce.must && !detour;
    };
  }

  get grants(): (Word & { grant: Grant })[] {
    return this.#words.filter((word): word is Word & { grant: Grant } => word.grant !== undefined);
  }

  approves(person: string, moment: Moment): Bounds {
    return oneOf(lastOf(this.#position(person)).map((word) => holds(word, moment)));
  }

  /** Whether their approval came from the button that allows, or may have renewed one that did. */
  permits(person: string, moment: Moment): Bounds {
    const own = this.#position(person);
    const pressed = (word: Word | null): boolean => word?.said.command === "approve" && word.said.permits === true;
    const allows = (word: Word | null): Bounds => ({ may: own.some(pressed), must: pressed(word) });
    return oneOf(lastOf(own).map((word) => all(holds(word, moment), allows(word))));
  }

  /** Withdrawing an approval lifts no denial. */
  denies(person: string): Bounds {
    const binding = this.#position(person).filter(({ said }) => said.command !== "withdraw");
    return oneOf(lastOf(binding).map((word) => known(word?.said.command === "deny")));
  }

  /** A waiver lasts until its giver's next no. A withdrawal is refused while they have a denial. */
  waives(person: string, moment: Moment): Bounds {
    const own = this.#own(person).filter(({ said }) => said.command !== "approve");
    const denied = own.some(({ said }) => said.command === "deny");
    const weighed = own.map((word) =>
      denied && word.said.command === "withdraw" ? { ...word, obeyed: { may: true, must: false } } : word,
    );
    const eligible = this.provenance.eligible(person, moment.outlook);
    return all(eligible, oneOf(lastOf(weighed).map((word) => holds(word, moment))));
  }

  allowed(path: string): Bounds {
    const words = this.#words.filter(({ allowance }) => allowance?.paths.includes(path));
    const givers = new Set(words.filter(({ obeyed, intact }) => obeyed.may && intact.may).map(({ said }) => said.by));
    return any({ may: givers.size > 1 && givers.has(ADMIN), must: false }, ...words.map((word) => this.#allows(word)));
  }

  #allows({ heard, obeyed, intact, allowance }: Word): Bounds {
    return all({ may: true, must: heard }, obeyed, intact, allowance?.alone ?? known(false));
  }

  /** Gives the revision under which an approval below this `/allow` is recorded. The same patterns again start none. */
  #allow(said: Said, paths: string[], named: Revision | undefined, now: number): Revision | undefined {
    const earlier = this.#words.filter(
      ({ allowance, heard, obeyed }) => `${allowance?.paths}` === `${paths}` && (obeyed.may || !heard),
    );
    const repeated = earlier.some((word) => this.#allows(word).must);
    const { end, next } = repeated ? { end() {}, next: named } : this.revisions.amend(named, this.mayBeAsked(paths));
    const allowance = { paths, alone: { may: false, must: earlier.length === 0 }, end };
    this.#words.push({ ...this.#newWord({ ...said, command: "allow", allow: paths }, now), allowance });
    return next;
  }

  #newWord(said: Said, at: number): Word {
    const obeyed = { may: false, must: this.provenance.governed.must };
    return { said, at, latest: at, heard: false, obeyed, intact: known(true) };
  }

  #own(person: string): Word[] {
    return this.#words.filter(({ said, obeyed }) => said.by === person && said.command !== "allow" && obeyed.may);
  }

  #position(person: string): Word[] {
    return this.#own(person).filter(({ said }) => said.command !== "waive");
  }
}

/** A person's last word counts. Any word since the last that was surely obeyed may be that one. */
function lastOf(words: Word[]): (Word | null)[] {
  const last = words.findLastIndex(({ heard, obeyed }) => heard && obeyed.must);
  return last < 0 ? [null, ...words] : words.slice(last);
}

function holds(word: Word | null, { digest, outlook }: Moment): Bounds {
  if (!word?.grant || digest === null) return known(false);
  const { grant, at, latest, intact, said } = word;
  const { now, policy } = outlook;
  return all(
    { may: grant.digests.has(digest), must: grant.digest === digest },
    { may: now < latest + policy.lifetime, must: now < at + policy.lifetime },
    known(grant.revision.policies.has(policy.name)),
    grant.revision.inForce,
    grant.unbroken,
    intact,
    writes(said.by, outlook),
  );
}
