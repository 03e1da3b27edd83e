import { type Bounds, known } from "./bounds.ts";
import { type Outlook, writes } from "./facts.ts";
import type { Said } from "./said.ts";

/** An objective that was accepted. `turns` counts the steps that have to void the approvals under it. */
export interface Objective {
  active: boolean;
  agents: string[];
  comment: number;
  turns: number;
}

/** Null is an issue that nobody has accepted. */
export type Possible = (Objective | null)[];

interface Event {
  /** The person on whose permission it depends. */
  by?: string;
  /** It is an edit, a closing or a reopening of the issue. */
  dated?: boolean;
  happens: Bounds;
  next(objective: Objective | null): Objective | null;
}

/** What can have become of the one objective of a history. */
export class ObjectiveModel {
  #settled: Possible = [null];
  #events: Event[] = [];
  /** The versions of the issue that each draft can be of. */
  readonly #drafts = new Map<string, { versions: string[]; shown: boolean }>();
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

  /** What it can count as if a pull request merges now. GitHub dates an edit and a closing, and the rest counts once read. */
  get atMerge(): Possible {
    return this.#course(({ dated }) => dated === true).at(-1) as Possible;
  }

  get eventful(): boolean {
    return this.#events.length > 0;
  }

  drafted(draft: string, acknowledged: boolean): void {
    const earlier = this.#drafts.get(draft)?.versions;
    const versions = this.#versions.filter((version) => earlier?.includes(version) ?? true);
    this.#drafts.set(draft, { versions, shown: acknowledged });
  }

  say(said: Said, { issue, policy }: Outlook): void {
    const { by, id: comment } = said;
    // It is refused while a pull request under the objective has an open obligation.
    if (said.command === "complete")
      this.#events.push({ by, happens: { may: false, must: !policy.needsTests }, next: end });
    const draft = said.command === "accept" && this.#drafts.get(said.draft);
    if (!draft || !issue?.open || !draft.versions.includes(issue.version)) return;
    const { agents } = said;
    this.#events.push({
      by,
      happens: { may: false, must: draft.shown && draft.versions.length === 1 },
      next: (old) =>
        old?.active && `${old.agents}` === `${agents}`
          ? old
          : { active: true, agents, comment, turns: (old?.turns ?? 0) + 1 },
    });
  }

  /** The App takes no draft as shown once a bot's comment below it has been edited. */
  tamper(id: number): void {
    for (const draft of this.#drafts.values()) draft.shown = false;
    this.#overtake((old) => (old?.comment === id ? end(old) : old), false);
  }

  observe(outlook: Outlook): void {
    const { issue } = outlook;
    if (issue && !this.#versions.includes(issue.version)) this.#versions.push(issue.version);
    if (this.#issue && (issue?.version !== this.#issue.version || issue.open !== this.#issue.open))
      this.#overtake(end, true);
    this.#issue = issue;
    for (const { by, happens } of this.#events) {
      const entitled = by ? writes(by, outlook) : known(true);
      happens.may ||= entitled.may;
      happens.must &&= entitled.must;
    }
  }

  /** Says whether the approvals under it have to be void. */
  catchUp(): boolean {
    const turns = (possible: Possible): number[] => possible.map((one) => one?.turns ?? 0);
    const turned = Math.min(...turns(this.final)) > Math.max(...turns(this.#settled));
    this.#settled = this.final;
    this.#events = [];
    this.#versions = this.#versions.slice(-1);
    return turned;
  }

  /** The App may come upon this before it has heard the commands so far, and then refuses them. */
  #overtake(next: Event["next"], dated: boolean): void {
    for (const { by, happens } of this.#events) if (by) happens.must = false;
    this.#events.push({ happens: known(true), next, dated });
  }

  #course(surely = ({ happens }: Event): boolean => happens.must): Possible[] {
    const course = [this.#settled];
    for (const event of this.#events) {
      const { happens, next } = event;
      const before = course.at(-1) as Possible;
      course.push([...new Set([...(surely(event) ? [] : before), ...(happens.may ? before.map(next) : [])])]);
    }
    return course;
  }
}

function end(objective: Objective | null): Objective | null {
  return objective?.active ? { ...objective, active: false, turns: objective.turns + 1 } : objective;
}
