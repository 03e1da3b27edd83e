import { type Bounds, known } from "./bounds.ts";
import { type Outlook, writes } from "./facts.ts";
import type { Said } from "./said.ts";

/** An objective that was accepted. `turns` counts the steps that have to void the approvals under it. */
export interface Objective {
  active: boolean;
  agents: string[];
  /** It is the scope that the agent proposed, which also covers deleting, and all of src/. */
  wide: boolean;
  comment: number;
  turns: number;
}

/** Null is an issue that nobody has accepted. */
export type Possible = (Objective | null)[];

interface Event {
  /** The person on whose permission it depends. */
  by?: string;
  /** A change of the issue or of a comment there, which the App may come upon before it has heard earlier commands. */
  change?: "closing" | "edit" | "tampering";
  happens: Bounds;
  next(objective: Objective | null): Objective | null;
}

/** What the objective counts as for one merge. `turned` says that the approvals from before its last step are void. */
export interface AtMerge {
  possible(): Possible;
  turned(): boolean;
}

/** What can have become of the one objective of a history. */
export class ObjectiveModel {
  #settled: Possible = [null];
  #events: Event[] = [];
  /** The versions of the issue that each draft can be of. */
  readonly #drafts = new Map<string, { versions: string[]; shown: boolean; wide: boolean }>();
  #versions: string[] = [];
  #issue: Outlook["issue"] = null;

  /** What the App can make of it once it has heard everything. */
  get final(): Possible {
    return this.#course().at(-1) as Possible;
  }

  /** What the App can have made of it at any time since it last caught up. */
  get recent(): Possible {
    return this.#course().flat();
  }

  /**
   * For a pull request that merges now. All that has happened counts, whenever the App reads it, and a closing keeps no
   * earlier command from counting. GitHub does not date a deletion, so one that follows the merge may count too.
   */
  get atMerge(): AtMerge {
    const [settled, events, before] = [this.#settled, this.#events, this.#events.length];
    const possible = (): Possible => {
      const doubtful = events.slice(before).filter(({ change }) => change === "tampering");
      const surely = (event: Event): boolean => !doubtful.includes(event) && isSure(event, events, "closing");
      return courseOf(settled, [...events.slice(0, before), ...doubtful], surely).at(-1) as Possible;
    };
    return { possible, turned: () => hasTurned(settled, possible()) };
  }

  get eventful(): boolean {
    return this.#events.length > 0;
  }

  drafted(draft: string, acknowledged: boolean, wide: boolean): void {
    const earlier = this.#drafts.get(draft)?.versions;
    const versions = this.#versions.filter((version) => earlier?.includes(version) ?? true);
    this.#drafts.set(draft, { versions, shown: acknowledged, wide });
  }

  say(said: Said, { issue, policy }: Outlook): void {
    const { by, id: comment } = said;
    // It is refused while a pull request under the objective has an open obligation.
    if (said.command === "complete")
      this.#events.push({ by, happens: { may: false, must: !policy.needsTests }, next: end });
    const draft = said.command === "accept" && this.#drafts.get(said.draft);
    if (!draft || !issue?.open || !draft.versions.includes(issue.version)) return;
    const [{ agents }, { wide }] = [said, draft];
    this.#events.push({
      by,
      happens: { may: false, must: draft.shown && draft.versions.length === 1 },
      next: (old) =>
        old?.active && old.wide === wide && `${old.agents}` === `${agents}`
          ? old
          : { active: true, agents, wide, comment, turns: (old?.turns ?? 0) + 1 },
    });
  }

  /** The App takes no draft as shown once a bot's comment below it has been edited. */
  tamper(id: number): void {
    for (const draft of this.#drafts.values()) draft.shown = false;
    const next: Event["next"] = (old) => (old?.comment === id ? end(old) : old);
    this.#events.push({ change: "tampering", happens: known(true), next });
  }

  observe(outlook: Outlook): void {
    const { issue } = outlook;
    if (issue && !this.#versions.includes(issue.version)) this.#versions.push(issue.version);
    const edited = issue?.version !== this.#issue?.version;
    if (this.#issue && (edited || issue?.open !== this.#issue.open))
      this.#events.push({ change: edited || issue?.open ? "edit" : "closing", happens: known(true), next: end });
    this.#issue = issue;
    for (const { by, happens } of this.#events) {
      const entitled = by ? writes(by, outlook) : known(true);
      happens.may ||= entitled.may;
      happens.must &&= entitled.must;
    }
  }

  /** Says whether the approvals under it have to be void. */
  catchUp(): boolean {
    const turned = hasTurned(this.#settled, this.final);
    this.#settled = this.final;
    this.#events = [];
    this.#versions = this.#versions.slice(-1);
    return turned;
  }

  #course(): Possible[] {
    return courseOf(this.#settled, this.#events, (event) => isSure(event, this.#events));
  }
}

/** A command may be refused if the App first comes upon a later change, other than a `harmless` one. */
function isSure(event: Event, events: Event[], harmless?: Event["change"]): boolean {
  const overtaken = events.slice(events.indexOf(event)).some(({ change }) => change && change !== harmless);
  return event.happens.must && !(event.by && overtaken);
}

function courseOf(settled: Possible, events: Event[], surely: (event: Event) => boolean): Possible[] {
  const course = [settled];
  for (const event of events) {
    const { happens, next } = event;
    const before = course.at(-1) as Possible;
    course.push([...new Set([...(surely(event) ? [] : before), ...(happens.may ? before.map(next) : [])])]);
  }
  return course;
}

function hasTurned(from: Possible, to: Possible): boolean {
  const turns = (possible: Possible): number[] => possible.map((one) => one?.turns ?? 0);
  return Math.min(...turns(to)) > Math.max(...turns(from));
}

function end(objective: Objective | null): Objective | null {
  return objective?.active ? { ...objective, active: false, turns: objective.turns + 1 } : objective;
}
