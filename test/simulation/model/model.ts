import { all, any, type Bounds, either, known } from "./bounds.ts";
import { CallModel } from "./call-model.ts";
import { ExecutionModel, type Offer, type RunFacts } from "./execution-model.ts";
import { ancestry, type Facts, type GroupFacts, type Outlook, outlookOf } from "./facts.ts";
import { type Landing, strayPath } from "./landing.ts";
import { ObjectiveModel } from "./objective-model.ts";
import { OwedEntries } from "./owed-entries.ts";
import { applyInTurn, diff } from "./proposed-change.ts";
import { Doubtful } from "./provenance.ts";
import { PullModel } from "./pull-model.ts";
import { asPerson, type Line, type Said } from "./said.ts";
import { Violation } from "./violation.ts";

export const REQUIRED = "countersign";
const OTHER_BASE = "countersign/other-base";

/** The newest check run of one name on one commit. */
export interface Check {
  name: string;
  commit: string;
  green: boolean;
  /** The pull request whose verdict it shows. */
  thread: number;
  reasons: string[];
  line: Line | null;
}

/** A check that was compared once things had settled, and what the model asked of it. */
export interface Comparison {
  of: "pull" | "group";
  expected: "green" | "shut" | "either";
  /** It was green by approval, and not for being ungoverned. */
  authorized: boolean;
}

/**
 * Says what may be green, land and run, from what people did and what GitHub holds. Of the App it sees only what is
 * published. Each pull request, the objective and the executions have a model of their own, and this one joins them.
 * Revision numbers are the App's, so a needless one shows only after Update branch or an idle edit of the policy.
 */
export class Model {
  readonly objective = new ObjectiveModel();
  readonly executions = new ExecutionModel();
  readonly calls = new CallModel();
  readonly owed = new OwedEntries();
  readonly #pulls = new Map<number, PullModel>();
  readonly #doubtful = new Doubtful();
  #outlook: Outlook;
  /** The second of each act. */
  readonly #acts: number[] = [];
  /** Since the App last caught up: the digests with which each `number/head` could be green, who stood at each commit, and what merged. */
  #allowed = new Map<string, Set<string | null>>();
  #companies = new Map<string, string[][]>();
  #merges: { pull: PullModel; at: number; crowded: boolean }[] = [];
  readonly #mergedHeads = new Set<string>();

  constructor(facts: Facts) {
    this.#outlook = outlookOf(facts);
  }

  get outlook(): Outlook {
    return this.#outlook;
  }

  pull(number: number): PullModel | undefined {
    return this.#pulls.get(number);
  }

  /** Call it after every act but a merge. */
  acted(facts: Facts): void {
    if (this.#acts.includes(facts.now)) for (const pull of this.#pulls.values()) pull.crowd(facts.now);
    this.#acts.push(facts.now);
    this.observe(facts);
  }

  observe(facts: Facts): void {
    const outlook = outlookOf(facts, this.#outlook);
    this.#outlook = outlook;
    this.objective.observe(outlook);
    for (const pull of facts.pulls) {
      const model = this.#pulls.get(pull.number) ?? new PullModel(pull, outlook, this.#doubtful, this.objective);
      this.#pulls.set(pull.number, model);
      model.observe(pull, outlook);
      if (pull.merged) this.#mergedHeads.add(pull.head);
    }
    this.executions.observe(outlook);
    this.calls.observe(outlook);
    this.#allow();
  }

  /** Call it before any push, with the branch's old head and the heads of all its repository's branches. */
  pushing(by: string, before: string | undefined, head: string, tips: string[]): void {
    this.#doubtful.pushing(by, before, head, tips, this.#outlook);
  }

  say(thread: number, spoken: Said, now: number): void {
    const said = asPerson(spoken);
    if (!said) return;
    this.objective.say(said, this.#outlook);
    if (!said.execution) this.#pulls.get(thread)?.say(said, this.executions.waitsIn(thread), { ...this.#outlook, now });
    if (!said.verdict) this.executions.say(thread, said, now);
  }

  tamper(thread: number, comment: number, onObjective: boolean): void {
    this.#pulls.get(thread)?.tamper(comment);
    this.executions.tamper(comment);
    if (onObjective) this.objective.tamper(comment);
  }

  shown(thread: number, line: Line, acknowledged: boolean): void {
    this.#pulls.get(thread)?.shown(line, acknowledged, this.#outlook);
  }

  offered(offer: Offer): void {
    this.executions.shown(offer, this.#outlook);
  }

  /** The App has just posted this. */
  posted({ name, commit, green, line }: Check): void {
    if (name === REQUIRED && green && !this.#justified(commit, line))
      throw new Violation("never-falsely-green", `${commit.slice(0, 7)} was posted green, and nothing authorizes it`);
  }

  /** Why this must not land, not even in the window after a withdrawal. Null if it may. */
  objection({ pulls, queued }: Landing, checks: Check[]): string | null {
    for (const part of pulls) {
      const pull = this.#pulls.get(part.number) as PullModel;
      const commit = queued ? part.commit : pull.facts.head;
      if (!this.#justified(commit, null)) return `#${part.number} has had no authority since things last settled`;
      // What lands on a green that another pull request left is in the window, and is owed to the ledger as a bypass.
      const check = checks.find((one) => one.commit === commit && one.name === REQUIRED);
      if (!check?.reasons.includes("authorized") || !(queued || check.thread === part.number)) continue;
      const below = pulls.some(({ number }) => number === pull.facts.below) && this.#pulls.get(pull.facts.below ?? 0);
      const path = strayPath(part, pull.change, below ? below.facts.head : null, this.#outlook);
      if (path && pull.governed(this.#outlook).must)
        return `#${part.number} lands at ${path} what its digest does not show`;
    }
    return null;
  }

  /** GitHub has just merged these. Call it before `observe`. */
  landed(landing: Landing, checks: Check[], now: number): void {
    const objection = this.objection(landing, checks);
    if (objection) throw new Violation("landed", `By a ${landing.method}, ${objection}`);
    const had = ancestry(this.#outlook, this.#outlook.tips.main as string);
    // An earlier merge may have closed the objective's issue.
    const crowded = this.#merges.some(({ pull, at }) => at === now && pull.facts.links);
    for (const { number, commit } of landing.pulls) {
      const pull = this.#pulls.get(number) as PullModel;
      pull.merge(landing.method, { ...this.#outlook, now });
      this.#merges.push({ pull, at: now, crowded });
      for (const id of ancestry(this.#outlook, commit)) if (!had.has(id)) this.#doubtful.landed.add(id);
    }
  }

  /** Every webhook that will ever come has come, and the App has had time for everything. */
  settled(facts: Facts, checks: Check[], runs: RunFacts[], vanished: boolean): Comparison[] {
    this.owed.detect(runs, this.#outlook);
    const outlook = outlookOf(facts);
    this.#outlook = outlook;
    const checkAt = (commit: string, name: string): Check | undefined =>
      checks.find((check) => check.commit === commit && check.name === name);
    const turned = this.objective.catchUp();
    for (const [number, pull] of this.#pulls) {
      const check = checkAt(pull.facts.head, nameFor(pull));
      pull.catchUp(outlook, vanished, check?.thread === number ? check.line : null, turned);
    }
    for (const { pull, at, crowded } of this.#merges.splice(0)) {
      // GitHub's times do not say whether an act in the second of the merge came before it.
      const authority = crowded || this.#acts.includes(at) ? either() : pull.green(outlook);
      this.owed.merged(pull.facts.number, authority, pull.provenance.governed);
    }
    this.calls.catchUp(outlook);
    this.owed.withdrawn(this.executions.catchUp(outlook, runs));
    this.#allowed = new Map();
    this.#companies = new Map();
    this.#allow();

    const comparisons = this.#open().map((pull) => {
      const { number, head } = pull.facts;
      const check = checkAt(head, nameFor(pull));
      if (check?.thread === number && check.line && check.line.digest !== pull.change.digest)
        throw new Violation("settles", `#${number} shows a digest that is not its own`);
      const passing = this.#sharers(pull).map((one) => any(one.green(outlook), this.#yields(one)));
      return compare("pull", `#${number}`, check, all(...passing));
    });
    for (const group of outlook.groups) {
      const bounds = all(this.#isFaithful(group), ...this.#members(group).map((pull) => pull.green(outlook)));
      comparisons.push(compare("group", `The group of #${group.members}`, checkAt(group.commit, REQUIRED), bounds));
    }
    const landed = new Set([...ancestry(facts, facts.tips.main as string), ...this.#mergedHeads]);
    const left = checks.find(
      ({ name, green, commit }) => name === REQUIRED && green && !this.#companies.has(commit) && !landed.has(commit),
    );
    if (left) throw new Violation("settles", `${left.commit.slice(0, 7)} is still green, and nothing proposes it`);
    return comparisons;
  }

  /** Whether all who stood at this commit together have each had authority at some moment since things last settled. */
  #justified(commit: string, line: Line | null): boolean {
    const shows = [...this.#allowed].some(
      ([place, digests]) => place.endsWith(commit) && digests.has(line?.digest ?? ""),
    );
    const company = this.#companies.get(commit)?.some((places) => places.every((place) => this.#allowed.has(place)));
    return (company ?? false) && (line === null || shows);
  }

  #allow(): void {
    const placeOf = ({ facts }: PullModel): string => `${facts.number}/${facts.head}`;
    const stand = (commit: string, places: string[]): void => {
      const companies = this.#companies.get(commit) ?? [];
      if (!companies.some((known) => `${known}` === `${places}`)) companies.push(places);
      this.#companies.set(commit, companies);
    };
    const gated = this.#open().filter((one) => nameFor(one) === REQUIRED);
    for (const pull of gated) {
      const contenders = this.#sharers(pull).filter((one) => !this.#yields(one).may);
      stand(pull.facts.head, (contenders.length > 0 ? contenders : [pull]).map(placeOf));
      const digests = this.#allowed.get(placeOf(pull)) ?? new Set();
      if (pull.green(this.#outlook).may) this.#allowed.set(placeOf(pull), digests.add(pull.change.digest));
    }
    // The App may have heard that one pull request left a commit, and not yet that another did.
    const standing = new Set(gated.map(placeOf));
    for (const [commit, companies] of this.#companies) {
      for (const company of companies) {
        const left = company.filter((place) => company.length > 1 && place.endsWith(commit) && !standing.has(place));
        for (const place of left)
          stand(
            commit,
            company.filter((other) => other !== place),
          );
      }
    }
    for (const group of this.#outlook.groups)
      if (this.#isFaithful(group).may) stand(group.commit, this.#members(group).map(placeOf));
  }

  #open(): PullModel[] {
    return [...this.#pulls.values()].filter(({ open }) => open);
  }

  #sharers(pull: PullModel): PullModel[] {
    return this.#open().filter((other) => other.facts.head === pull.facts.head && nameFor(other) === nameFor(pull));
  }

  /** An outsider's pull request never holds back one into the same branch that had the commit earlier. */
  #yields(pull: PullModel): Bounds {
    const others = this.#sharers(pull).filter((other) => other !== pull && other.facts.base === pull.facts.base);
    const older = others.some(({ facts }) => facts.number < pull.facts.number);
    return all(pull.provenance.outsider, { may: others.length > 0, must: older });
  }

  #members({ members }: GroupFacts): PullModel[] {
    return members.map((number) => this.#pulls.get(number) as PullModel);
  }

  /** Whether a group is its pull requests' changes, merged in turn. A layer's change can cover the one below it. */
  #isFaithful(group: GroupFacts): Bounds {
    const outlook = this.#outlook;
    const members = this.#members(group);
    const [tip, files] = [outlook.commit(outlook.tips.main as string).files, outlook.commit(group.commit).files];
    const covers = ({ facts, change }: PullModel, lower: PullModel): boolean =>
      facts.below === lower.facts.number && [...lower.change.changes.keys()].every((path) => change.changes.has(path));
    const tops = members.filter((pull) => !members.some((other) => covers(other, pull)));
    const merged = applyInTurn(
      tip,
      tops.map(({ change }) => change.changes),
    );
    if (merged && diff(merged, files).size === 0) return known(true);
    const listed = [...diff(tip, files).keys()].every((path) => members.some(({ change }) => change.changes.has(path)));
    return { may: listed && !members.some((pull) => pull.governed(outlook).must), must: false };
  }
}

export function nameFor({ facts }: PullModel): string {
  return facts.base === "main" ? REQUIRED : OTHER_BASE;
}

function compare(of: Comparison["of"], what: string, check: Check | undefined, { may, must }: Bounds): Comparison {
  if (!check) throw new Violation("settles", `${what} has no check`);
  if (check.reasons.includes("cannot-evaluate") || (check.green ? !may : must))
    throw new Violation("settles", `${what} is ${check.green ? "" : "not "}green (${check.reasons.join(", ")})`);
  const authorized = must && check.reasons.includes("authorized");
  return { of, expected: must ? "green" : may ? "either" : "shut", authorized };
}
