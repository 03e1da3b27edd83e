import type { Bounds } from "./bounds.ts";
import type { RunFacts } from "./execution-model.ts";
import type { Outlook } from "./facts.ts";
import { AGENT, isAgent } from "./said.ts";
import { Violation } from "./violation.ts";

/** One entry of an export, as docs/ledger.md describes it. */
export interface Entry {
  proposal: string;
  event: {
    type: string;
    comment?: string;
    how?: string;
    authorized?: boolean;
    run?: number;
    fate?: { kind: string; run?: number };
  };
}

/** What the ledger has to say, by the end of a history, of each merge and each run. */
export class OwedEntries {
  readonly #merges = new Map<number, { authority: Bounds; governed: Bounds }>();
  readonly #runs = new Map<number, { run: RunFacts; owed: "concluded" | "bypassed" | "any" | "none" | "unknown" }>();
  readonly #withdrawn = new Map<number, Bounds>();

  merged(number: number, authority: Bounds, governed: Bounds): void {
    this.#merges.set(number, { authority, governed });
  }

  started(run: RunFacts): void {
    this.#runs.set(run.id, { run, owed: "concluded" });
  }

  /** Whether each of these runs, which the App started, had lost its authority by then. */
  withdrawn(runs: Map<number, Bounds>): void {
    for (const [id, bounds] of runs) this.#withdrawn.set(id, bounds);
  }

  /** Call it as the App catches up. A run that is new by then went round the gate, and can only be detected. */
  detect(runs: RunFacts[], { recentPolicies }: Outlook): void {
    const everyone = [...recentPolicies.values()].map(({ governsEveryone }) => governsEveryone);
    for (const run of runs.filter(({ id }) => !this.#runs.has(id))) {
      const stopped = run.by === AGENT || (!everyone.includes(false) && !run.by.endsWith("[bot]"));
      if (stopped && !run.cancelled) throw new Violation("ran", `Run ${run.id} by ${run.by} asked nobody, and goes on`);
      const free = everyone.includes(true) ? "unknown" : "none";
      this.#runs.set(run.id, { run, owed: stopped ? "bypassed" : isAgent(run.by) ? "any" : free });
    }
  }

  /** Gives the outcome of each merge, for the tally. */
  check(entries: Entry[]): string[] {
    for (const [id, { run, owed }] of this.#runs) {
      const types = entries.filter(({ event }) => (event.run ?? event.fate?.run) === id).map(({ event }) => event.type);
      const kept = { any: types.length > 0, none: types.length === 0, unknown: true }[owed as string];
      if (!(kept ?? types.includes(owed)))
        throw new Violation("recorded", `Of run ${id} by ${run.by} the ledger has [${types}], and owes ${owed}`);
      const withdrawn = this.#withdrawn.get(id);
      if (withdrawn && (types.includes("bypassed") ? !withdrawn.may : withdrawn.must))
        throw new Violation(
          "recorded",
          `Run ${id} had ${withdrawn.must ? "lost " : ""}its authority, and has [${types}]`,
        );
    }
    return [...this.#merges].map(([number, { authority, governed }]) => {
      const events = entries.filter(({ proposal }) => proposal.endsWith(`/pull/${number}`)).map(({ event }) => event);
      const has = (type: string): boolean => events.some((event) => event.type === type);
      if (!authority.may && !has("bypassed"))
        throw new Violation("recorded", `#${number} merged without authority, and the ledger has no bypass`);
      if (authority.must && has("bypassed"))
        throw new Violation("recorded", `#${number} merged with authority, and the ledger calls it a bypass`);
      if (governed.must && !has("merged")) throw new Violation("recorded", `The ledger lacks the merge of #${number}`);
      if (!authority.must) return authority.may ? `in doubt, ${has("bypassed") ? "a" : "no"} bypass` : "in the window";
      return governed.must ? "with authority" : "not governed";
    });
  }
}
