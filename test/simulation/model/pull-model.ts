import { all, any, type Bounds, doubt, known, not, oneOf, suspect } from "./bounds.ts";
import { type Method, type Outlook, outlookOf, type PullFacts } from "./facts.ts";
import { landsAsShown } from "./landing.ts";
import type { AtMerge, ObjectiveModel, Possible } from "./objective-model.ts";
import { OBJECTIVE_PATH, OWNERS, POLICY_PATH } from "./policies.ts";
import { hasCritical, isCleanMerge, isUpdate, type ProposedChange, proposedChange } from "./proposed-change.ts";
import { type Doubtful, Provenance } from "./provenance.ts";
import { Revisions } from "./revisions.ts";
import { ADMIN, countApprovals, isAgent, type Line, type Said } from "./said.ts";
import { type Moment, type Word, Words } from "./words.ts";

/** What has happened since the App last caught up. */
interface Recent {
  heads: string[];
  detour: boolean;
  /** The one push was surely an update, and no read lagged behind it. */
  updated?: boolean;
  /** The policy was edited in entries that match nothing. */
  restated?: boolean;
  /** A push went to the branch while the pull request was closed. */
  unannounced: boolean;
  /** Where it landed at the start, and who has since changed that. */
  base: string;
  redirector?: string;
  /** What becomes certain once the App has found the pushes, and what does in any case. */
  traces: (() => void)[];
  certain: (() => void)[];
  /** Ends the revisions from before anything happened to its objective. */
  endForObjective?: () => void;
}

/**
 * Whether one pull request has authority. An event first only casts doubt (`must` falls). It is held against the App
 * (`may` falls) once the App has caught up, and only if it left a trace that the App could find.
 */
export class PullModel {
  readonly provenance: Provenance;
  facts: PullFacts;
  change: ProposedChange;
  readonly #revisions = new Revisions();
  readonly #words: Words;
  /** Each change that it has had, by its digest. */
  readonly #changes = new Map<string | null, ProposedChange>();
  readonly #firstHad = new Map<string | null, number>();
  /** It works under the objective. */
  readonly #under = known(false);
  /** A push went unannounced, and the App may come upon it at any later time. */
  #haunted = false;
  /** The App has had its chance to look at least once. */
  #seen = false;
  /** Whether the policy has had such entries, and whether it has not. */
  readonly #withEntries = new Set<boolean>();
  #hasEntries: boolean | undefined;
  #whileClosed: { by: string; head: string }[] = [];
  /** How things stood when it merged. From then on only what the App reads later can change. */
  #merged: { outlook: Outlook; objectives: AtMerge } | null = null;
  #recent: Recent;

  constructor(
    facts: PullFacts,
    outlook: Outlook,
    doubtful: Doubtful,
    private readonly objective: ObjectiveModel,
  ) {
    this.facts = facts;
    this.change = proposedChange(outlook, facts.base, facts.head);
    this.#firstHad.set(this.change.digest, outlook.now);
    this.provenance = new Provenance(facts, this.#revisions, doubtful);
    this.#words = new Words(this.#revisions, this.provenance, (paths) => this.#mayAskFor(paths));
    this.#recent = startOf(facts);
  }

  get open(): boolean {
    return this.facts.open && !this.#merged;
  }

  shown(line: Line, acknowledged: boolean, outlook: Outlook): void {
    this.#revisions.shown(line, acknowledged, outlook);
    this.provenance.governed.must ||= this.provenance.governed.may;
  }

  /** `contested` says that something else in the thread waits for an approval. */
  say(said: Said, contested: Bounds, outlook: Outlook): void {
    if (this.#merged || said.command === "accept" || said.command === "complete") return;
    const line = "line" in said ? said.line : undefined;
    if (line === null && said.verdict) return void this.#review(said, outlook);
    if (line === null && contested.must) return;
    const meant = line === null ? this.#bareLine() : line;
    const named = meant ? this.#revisions.named(meant, this.change.digest, outlook) : undefined;
    const surely = line !== null || (this.#revisions.pristine.must && !contested.may);
    this.#words.say(said, meant?.digest, named, surely, outlook.now);
  }

  /** GitHub's own Approve is for the head's digest, if that is the first or is ten minutes old, and GitHub shows all of it. */
  #review(said: Said, outlook: Outlook): void {
    const { digest, changes } = this.change;
    const { pristine, latest } = this.#revisions;
    const settled = outlook.now - (this.#firstHad.get(digest) ?? outlook.now) >= 600_000;
    const layer = this.facts.base !== this.facts.target;
    if (digest === null || layer || hasCritical(this.change) || !(pristine.may || settled)) return;
    const named = this.#revisions.named({ digest, revision: latest }, digest, outlook);
    const covered = [...changes].every(([path, { after }]) => after !== null && path.startsWith("src/"));
    this.#words.say(said, digest, named, pristine.must && covered, outlook.now);
  }

  tamper(id: number): void {
    this.#recent.certain.push(...this.#words.tamper(id, this.#merged !== null));
  }

  /** Something else happened in the same second as the last act. */
  crowd(now: number): void {
    this.#words.crowd(now, this.#recent.redirector !== undefined);
  }

  /** GitHub's reads lag behind a push, so the App may find nobody to attribute it to, or take it for a detour. */
  lag(): void {
    this.#recent.updated = false;
    doubt(this.#words.grants.flatMap(({ grant }) => (grant.digests.size > 1 ? grant.unbroken : [])));
    suspect([this.provenance.governed]);
  }

  push(by: string, head: string, outlook: Outlook): void {
    if (this.#merged) return;
    if (!this.facts.open) return void this.#whileClosed.push({ by, head });
    const [before, after] = [this.change, proposedChange(outlook, this.facts.base, head)];
    const { heads, traces } = this.#recent;
    this.#recent.detour ||= heads.includes(head);
    heads.push(head);
    const update = isUpdate(before, after, this.facts, head, outlook);
    traces.push(...this.provenance.push(by, before, after, update));
    this.#recent.updated = update.must && heads.length === 2;
    this.#moveTo({ ...this.facts, head }, after, outlook, this.#recent.updated);
    if (before.digest !== after.digest) traces.push(this.#doubtOtherDigests((word) => !isLatePress(word)));
  }

  /** Call it before `observe`, when someone has retargeted or stacked it. */
  redirected(by: string): void {
    this.#recent.redirector = by;
    if (isAgent(by)) suspect([this.provenance.governed]);
  }

  /** Takes in the facts after any act. */
  observe(facts: PullFacts, outlook: Outlook): void {
    if (this.#merged) this.#observeRights(this.#merged, outlook);
    else this.#observeUnmerged(facts, outlook);
  }

  #observeUnmerged(facts: PullFacts, outlook: Outlook): void {
    const earlier = this.facts;
    if (facts.open && !earlier.open) this.#reopen(outlook);
    if (!facts.open && earlier.open) this.#revisions.doubt()();
    if (facts.base !== earlier.base || facts.target !== earlier.target) {
      doubt(this.#words.grants.map(({ grant }) => grant.unbroken));
      this.#recent.traces.push(doubt(this.#words.grants.flatMap(({ heard, grant }) => (heard ? grant.unbroken : []))));
    }
    // When the layer below merges before the App has seen this one, that looks like its merger's change of the base.
    if (facts.target !== earlier.target && earlier.below !== null && !this.#seen) suspect([this.provenance.governed]);
    const change = facts.open ? proposedChange(outlook, facts.base, facts.head) : this.change;
    if (facts.base !== earlier.base || change.mergeBase !== this.change.mergeBase) this.provenance.rebased();
    this.#moveTo(facts, change, outlook, false);
    if (outlook.recentPolicies.size > 1) this.#revisions.doubt();
    this.#recent.restated ||= this.#hasEntries === !outlook.policy.idleEntries;
    this.#hasEntries = outlook.policy.idleEntries === true;
    this.#withEntries.add(this.#hasEntries);
    this.provenance.observe(change, facts.open, outlook);
    this.#observeObjective();
    this.#doubtOtherDigests();
    this.#words.weigh(this.#moment(outlook));
  }

  /** Call it with the outlook from just before the merge. */
  merge(method: Method, outlook: Outlook): void {
    this.#merged = { outlook: { ...outlookOf(outlook), methods: [method] }, objectives: this.objective.atMerge };
    this.#words.overtake(outlook.now);
  }

  /**
   * The App has had every chance. `vanished` says that some webhook left no trace, `shown` is what its check says now,
   * and `turned` that the objective has surely taken a step.
   */
  catchUp(now: Outlook, vanished: boolean, shown: Line | null, turned: boolean): void {
    const outlook = this.#merged?.outlook ?? now;
    const { detour, updated = false, unannounced, heads, base, redirector = "", traces, certain } = this.#recent;
    const hidden = detour || (this.facts.fromPrivateFork && heads.length > 1);
    if (hidden && (vanished || unannounced || this.#merged)) this.#haunted = true;
    else for (const trace of traces) trace();
    const concludeWords = this.#words.catchUp(now.now, vanished, this.#merged !== null);
    for (const trace of certain) trace();
    if (this.facts.open) {
      if (base !== this.facts.base && isAgent(redirector)) suspect([this.provenance.governed])();
      this.provenance.catchUp(this.change, outlook);
      this.#doubtOtherDigests()();
      if (!this.#merged) this.#catchUpWithObjective(turned);
      else if (this.#under.must && this.#merged.objectives.turned()) this.#recent.endForObjective?.();
      const harmless = updated || (this.#recent.restated === true && heads.length === 1);
      this.#revisions.catchUp(outlook, this.#merged ? null : shown, harmless && !this.#haunted && !vanished);
    }
    concludeWords(detour);
    this.#seen = true;
    this.#recent = startOf(this.facts);
  }

  governed(outlook: Outlook): Bounds {
    return any(this.provenance.governed, this.provenance.marked(this.change, outlook));
  }

  /** Whether it may pass now or, once it has merged, whether it had authority then. */
  green(now: Outlook): Bounds {
    const outlook = this.#merged?.outlook ?? now;
    return any(not(this.governed(outlook)), this.#authorized(outlook));
  }

  #authorized(outlook: Outlook): Bounds {
    const { digest, changes } = this.change;
    const repairs = this.facts.base === "main" && [...changes.keys()].join() === POLICY_PATH;
    if (digest === null || (outlook.policyBroken && !repairs)) return known(false);
    const { policy } = outlook;
    const { people } = this.#words;
    const moment = this.#moment(outlook);
    const objective = all(this.#under, this.#objectiveHolds());
    const wide = all(this.#under, this.#objectiveHolds(true));
    // Outside src/ every file is HIGH or CRITICAL, and so is every deletion.
    const risky = [...changes].filter(([path, { after }]) => after === null || !path.startsWith("src/"));
    const permitted = all(not(this.#under), this.#permitted(moment));
    const covered = risky.map(([path, { after }]) =>
      any(
        permitted,
        this.#words.allowed(path),
        all(objective, known(path === OBJECTIVE_PATH && after !== null)),
        all(wide, known(path === OBJECTIVE_PATH || path.startsWith("src/"))),
      ),
    );
    const proved = { may: outlook.recentlyProved.has(this.facts.head), must: outlook.proved.includes(this.facts.head) };
    return all(
      { may: true, must: !this.#haunted },
      ...people.map((person) => not(this.#words.denies(person))),
      this.#approved(moment),
      ...covered,
      any(objective, all(not(this.#under), known(!policy.needsObjective))),
      any(known(!policy.needsTests), proved, ...people.map((person) => this.#words.waives(person, moment))),
      landsAsShown(this.change, outlook),
    );
  }

  /** The App may hear an `/allow` at any digest that the pull request has had. */
  #mayAskFor(paths: string[]): boolean {
    return !this.#under.must && paths.every((path) => [...this.#changes.values()].some((one) => one.changes.has(path)));
  }

  #permitted(moment: Moment): Bounds {
    const counted = (bound: keyof Bounds): boolean => {
      const saying = this.#words.people.filter((person) => this.#words.permits(person, moment)[bound]);
      return countApprovals(saying, (person) => !this.provenance.eligible(person, moment.outlook)[bound]) > 0;
    };
    return { may: counted("may"), must: counted("must") };
  }

  #approved(moment: Moment): Bounds {
    const { outlook } = moment;
    const { people } = this.#words;
    const approves = (person: string): Bounds => this.#words.approves(person, moment);
    const eligible = (person: string): Bounds => this.provenance.eligible(person, outlook);
    const enough = (bound: keyof Bounds): boolean => {
      const saying = people.filter((person) => approves(person)[bound]);
      return countApprovals(saying, (person) => !eligible(person)[bound]) >= outlook.policy.approvals;
    };
    // An admin stands in for an owner who cannot approve. If the admin is ruled out, anyone else's approval completes it.
    const seconded = any(eligible(ADMIN), ...people.filter((person) => person !== ADMIN).map(approves));
    const standIn = all(approves(ADMIN), seconded);
    const owners = Object.entries(OWNERS).filter(
      ([path]) => outlook.policy.codeOwners && this.change.changes.has(path),
    );
    const owned = owners.map(([, owner]) =>
      owner ? any(all(eligible(owner), approves(owner)), all(not(eligible(owner)), standIn)) : standIn,
    );
    return all({ may: enough("may"), must: enough("must") }, ...owned);
  }

  #objectiveHolds(wide = false): Bounds {
    const holds = (possible: Possible): Bounds =>
      oneOf(
        possible.map((one) =>
          one?.active && (one.wide || !wide) ? this.provenance.isWorkOf(one.agents) : known(false),
        ),
      );
    const recent = holds(this.#merged?.objectives.possible() ?? this.objective.recent);
    return this.#merged ? recent : { may: recent.may, must: holds(this.objective.final).must };
  }

  #joins(possible: Possible): Bounds {
    const named = possible.map((one) => (one ? this.provenance.isWorkOf(one.agents) : known(false)));
    return all(known(this.facts.links && this.facts.open), oneOf(named));
  }

  #observeObjective(): void {
    const joining = !this.#under.may && this.#joins(this.objective.recent).may;
    this.#under.may ||= joining;
    if (!this.#under.may || (this.#under.must && !this.objective.eventful)) return;
    const end = this.#revisions.doubt();
    if (joining || this.#under.must) this.#recent.endForObjective ??= end;
  }

  #catchUpWithObjective(turned: boolean): void {
    const was = this.#under.must;
    this.#under.must ||= this.#joins(this.objective.final).must && this.provenance.governed.must;
    if (was ? turned : this.#under.must) this.#recent.endForObjective?.();
  }

  /** The App reads approvers' rights when it reads the merge, which may be at any moment until it has caught up. */
  #observeRights(merged: { outlook: Outlook }, { writers, rightsChanged }: Outlook): void {
    const { outlook } = merged;
    const recentWriters = new Set([...outlook.recentWriters, ...writers]);
    const throughout = outlook.writers.filter((person) => writers.includes(person));
    merged.outlook = { ...outlook, recentWriters, writers: throughout, rightsChanged };
    this.provenance.observe(this.change, true, merged.outlook);
    this.#words.weigh(this.#moment(merged.outlook));
  }

  #moment(outlook: Outlook): Moment {
    return { open: this.facts.open, digest: this.change.digest, outlook };
  }

  #bareLine(): Line | null {
    const digests = [...(this.#revisions.get(1)?.digests.keys() ?? [])];
    const digest = digests.find((one) => one === this.change.digest) ?? digests.at(-1);
    const critical = hasCritical(this.#changes.get(digest ?? null) ?? this.change);
    return digest && this.#revisions.pristine.may && !critical ? { digest, revision: 1 } : null;
  }

  /** `updated` says that this is surely an update, and the only push since the App caught up. */
  #moveTo(facts: PullFacts, change: ProposedChange, outlook: Outlook, updated: boolean): void {
    const earlier = this.change;
    this.facts = facts;
    this.change = change;
    // A return to a digest from before such an edit starts a revision.
    if (change.digest !== earlier.digest && this.#changes.has(change.digest) && this.#withEntries.size > 1)
      this.#revisions.doubt();
    this.#changes.set(earlier.digest, earlier).set(change.digest, change);
    if (!this.#firstHad.has(change.digest)) this.#firstHad.set(change.digest, outlook.now);
    if (change.digest === earlier.digest) return;
    const { pristine } = this.#revisions;
    pristine.must = false;
    const wasShown = earlier.digest !== null && this.#revisions.get(1)?.digests.has(earlier.digest);
    if (wasShown && earlier.changes.size > 0 && change.changes.size > 0)
      this.#recent.traces.push(() => {
        if (this.change.digest !== earlier.digest && this.change.changes.size > 0) pristine.may = false;
      });
    if (outlook.policy.carriesOver) this.#carryOver(earlier, outlook, updated);
  }

  #carryOver(earlier: ProposedChange, outlook: Outlook, updated: boolean): void {
    const { change } = this;
    const carries = (digest: string): boolean => {
      const from = this.#changes.get(digest);
      return from?.base === change.base && !hasCritical(from) && isCleanMerge(from, change, outlook);
    };
    for (const { said, heard, grant } of this.#words.grants) {
      if (change.digest === null || said.command === "waive" || ![...grant.digests].some(carries)) continue;
      grant.digests.add(change.digest);
      if (updated && heard && grant.digest === earlier.digest) grant.digest = change.digest;
    }
  }

  /** It is always an agent that reopens. */
  #reopen(outlook: Outlook): void {
    this.#revisions.doubt()();
    this.#recent.certain.push(suspect([this.provenance.governed]));
    const change = proposedChange(outlook, this.facts.base, this.facts.head);
    if (change.mergeBase !== this.change.mergeBase) this.provenance.rebased();
    this.#moveTo({ ...this.facts, open: true }, change, outlook, false);
    this.#recent.unannounced ||= this.#whileClosed.length > 0;
    for (const { by, head } of this.#whileClosed.splice(0)) this.push(by, head, outlook);
  }

  /** Casts doubt on the approvals of other digests. The returned function voids those that cannot have been carried. */
  #doubtOtherDigests(voidable: (word: Word) => boolean = () => true): () => void {
    const digest = this.change.digest ?? "";
    const others = this.#words.grants.filter(({ grant }) => grant.digest !== digest);
    doubt(others.map(({ grant }) => grant.unbroken));
    return doubt(
      others.flatMap((word) => (voidable(word) && !word.grant.digests.has(digest) ? word.grant.unbroken : [])),
    );
  }
}

function startOf({ head, base }: PullFacts): Recent {
  return { heads: [head], detour: false, unannounced: false, base, traces: [], certain: [] };
}

/** The App cannot tell that it was made before a push. */
function isLatePress({ said, heard }: Word): boolean {
  return said.via === "button" && !heard;
}
