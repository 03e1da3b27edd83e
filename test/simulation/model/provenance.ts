import { all, any, type Bounds, known, not, suspect } from "./bounds.ts";
import { ancestry, type Facts, type Outlook, type PullFacts, writes } from "./facts.ts";
import type { ProposedChange } from "./proposed-change.ts";
import type { Revisions } from "./revisions.ts";
import { isAgent, OUTSIDER } from "./said.ts";

/** The commits of the whole repository whose author does not settle whose they are. */
export class Doubtful {
  /** People's commits that an agent pushed again when no branch had them, or that replace its own. */
  readonly maybeAgents = new Set<string>();
  /** A merge put these on `main`. They show in a pull request into another branch. */
  readonly landed = new Set<string>();

  /** Call it before any push, with the branch's old head and the heads of all its repository's branches. */
  pushing(by: string, before: string | undefined, head: string, tips: string[], facts: Facts): void {
    const replaced = before ? ancestry(facts, before) : new Set<string>();
    const kept = ancestry(facts, head);
    const replacesAgents = [...replaced].some(
      (id) => !kept.has(id) && (facts.commit(id).byAgent || this.maybeAgents.has(id)),
    );
    const present = ancestry(facts, ...tips);
    for (const id of isAgent(by) || replacesAgents ? kept : []) if (!present.has(id)) this.maybeAgents.add(id);
  }
}

/** Who had a hand in one pull request: whether it is governed, whose session it is, and who is ruled out. */
export class Provenance {
  readonly governed: Bounds;
  /** Whether its author could not write when the App looked. */
  readonly outsider: Bounds;
  readonly #pushers = new Map<string, Bounds>();
  readonly #agents = new Map<string, Bounds>();
  /** Those whose session it may be. */
  #atWork: Set<string | null>;
  /** People whose push left the change alone, by the merge base of the time. The App may compare by a later one. */
  #harmless: string[] = [];
  /** Commits that only put the same change on a newer base. They count as an agent's within these bounds. */
  readonly #carried = new Map<string, Bounds>();
  /** What agents' updates would have caused if they were none. The App may compare by a later base. */
  #updates: (() => void)[] = [];
  readonly #author: string;

  constructor(
    { author, fromPrivateFork }: PullFacts,
    private readonly revisions: Revisions,
    private readonly doubtful: Doubtful,
  ) {
    this.#author = author;
    this.outsider = known(author === OUTSIDER);
    this.governed = known(isAgent(author) || author === OUTSIDER || fromPrivateFork);
    this.#atWork = new Set([isAgent(author) ? author : null]);
    if (isAgent(author)) this.#agents.set(author, known(true));
  }

  /** Gives what is certain once the App has found this push. */
  push(by: string, before: ProposedChange, after: ProposedChange, update: Bounds): (() => void)[] {
    const added = after.commits.filter((id) => !before.commits.includes(id));
    for (const id of update.may ? added : []) this.#carried.set(id, { may: !update.must, must: false });
    if (isAgent(by)) return update.may ? this.#agentUpdates(by, update.must) : this.#agentPushes(by);
    // More than one new commit can hide bytes.
    if (update.must || (before.digest === after.digest && after.digest !== null && added.length < 2)) {
      this.#harmless.push(by);
      return [];
    }
    const convict = suspect([boundsOf(this.#pushers, by)]);
    return before.mergeBase === after.mergeBase && before.digest !== after.digest ? [convict] : [];
  }

  /** The base or the merge base has changed. */
  rebased(): void {
    for (const person of this.#harmless.splice(0)) suspect([boundsOf(this.#pushers, person)]);
    for (const doubtIt of this.#updates.splice(0)) doubtIt();
  }

  observe(change: ProposedChange, open: boolean, outlook: Outlook): void {
    this.outsider.may ||= !outlook.writers.includes(this.#author);
    this.governed.may ||= this.outsider.may || (open && this.marked(change, outlook).may);
  }

  /** For an open pull request. */
  catchUp(change: ProposedChange, outlook: Outlook): void {
    this.governed.must ||= this.marked(change, outlook).must;
    if (this.governed.must) this.#harmless = [];
    this.#updates = [];
  }

  /** An agent's merge that came from another pull request may have been an update there. */
  marked({ commits, base }: ProposedChange, outlook: Outlook): Bounds {
    const marks = commits.map((id): Bounds => {
      const { byAgent, parents } = outlook.commit(id);
      if (base !== "main" && this.doubtful.landed.has(id)) return { may: true, must: false };
      if (!byAgent) return { may: this.doubtful.maybeAgents.has(id), must: false };
      return this.#carried.get(id) ?? { may: true, must: parents.length < 2 };
    });
    return any(known(outlook.policy.governsEveryone), ...marks);
  }

  ruledOut(person: string, { policy }: Outlook): Bounds {
    const involved = person === this.#author ? known(true) : (this.#pushers.get(person) ?? known(false));
    return all(known(policy.excludesInvolved), involved);
  }

  eligible(person: string, outlook: Outlook): Bounds {
    return all(writes(person, outlook), not(this.ruledOut(person, outlook)));
  }

  /** Whether these are all of its agents. If it has none, its author stands for one. */
  isWorkOf(named: string[]): Bounds {
    const agents = [...this.#agents];
    const others = agents.filter(([login]) => !named.includes(login)).map(([, bounds]) => not(bounds));
    const theirs = agents.filter(([login]) => named.includes(login)).map(([, bounds]) => bounds);
    return all(...others, any(known(named.includes(this.#author)), ...theirs));
  }

  #agentUpdates(by: string, surely: boolean): [] {
    const doubtIt = (): void => {
      suspect([this.governed, boundsOf(this.#agents, by)]);
      if (!this.#atWork.has(by) || this.#atWork.size > 1) this.revisions.doubt();
      this.#atWork.add(by);
    };
    if (surely) this.#updates.push(doubtIt);
    else doubtIt();
    return [];
  }

  #agentPushes(by: string): (() => void)[] {
    const traces = [suspect([this.governed, boundsOf(this.#agents, by)])];
    if (!this.#atWork.has(by)) traces.push(this.revisions.doubt());
    else if (this.#atWork.size > 1) this.revisions.doubt();
    this.#atWork = new Set([by]);
    return traces;
  }
}

function boundsOf(byLogin: Map<string, Bounds>, login: string): Bounds {
  const bounds = byLogin.get(login) ?? known(false);
  byLogin.set(login, bounds);
  return bounds;
}
