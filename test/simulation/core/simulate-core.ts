import { inspect } from "node:util";
import { drawCoreHistory } from "./draw-history.ts";
import { BrokenInvariant } from "./invariants.ts";
import { playCore } from "./play.ts";
import type { CoreHistory, CoreStep } from "./steps.ts";

/** One history in this many also has its state frozen and stored as JSON, and its decisions replayed. */
const CAREFUL_EVERY = 50;

export interface CoreOptions {
  histories: number;
  seed: number;
  shrink?: boolean;
  keepGoing?: boolean;
}

export interface CoreOutcome {
  played: number;
  /** Each with its seed, and a history that can be pasted into a test. */
  failures: string[];
  /** In how many histories each thing happened. */
  tally: Map<string, number>;
}

/**
 * The simulation's fast layer. `draw-history.ts` makes a history from a seed, and `play.ts` acts it out on the stand-ins
 * for GitHub and the engine, with the App's own `apply`. `invariants.ts` holds what comes of it against `model/`.
 * It leaves out code owners, teams, risk rules, tool calls, redaction, runs that ask nobody, and how a pass reads
 * GitHub. `playCore` takes a printed history as it stands, as in test/core/apply.test.ts.
 */
export function playCoreHistories({ histories, seed, shrink = true, keepGoing = false }: CoreOptions): CoreOutcome {
  const outcome: CoreOutcome = { played: 0, failures: [], tally: new Map() };
  while (outcome.played < histories && (keepGoing || outcome.failures.length === 0)) {
    const current = seed + outcome.played++;
    const history = drawCoreHistory(current);
    const careful = current % CAREFUL_EVERY === 0;
    try {
      const { seen } = playCore(history, careful);
      if (seen.includes("authorized") || seen.includes("claimed")) seen.push("green");
      for (const name of new Set(seen)) outcome.tally.set(name, (outcome.tally.get(name) ?? 0) + 1);
    } catch (error) {
      const small = shrink ? shrunk(history, (other) => ruleOf(failureOf(other, careful)) === ruleOf(error)) : history;
      const found = failureOf(small, careful) ?? error;
      const cause = found instanceof BrokenInvariant ? found.message : inspect(found);
      outcome.failures.push(`Seed ${current}. ${cause}\n${inspect(small, { depth: null, breakLength: 120 })}`);
    }
  }
  return outcome;
}

/** Prints the failures and the tally, and gives the exit code. */
export function simulateCore(options: CoreOptions): number {
  const { played, failures, tally } = playCoreHistories(options);
  const { user, system } = process.cpuUsage();
  for (const failure of failures) console.log(failure);
  for (const name of [...tally.keys()].sort()) console.log(`${String(tally.get(name)).padStart(9)}  ${name}`);
  console.log(
    `${failures.length} of ${played} histories failed, in ${Math.round((user + system) / 1e6)} s of CPU time`,
  );
  return failures.length > 0 ? 1 : 0;
}

function failureOf(history: CoreHistory, careful: boolean): unknown {
  try {
    playCore(history, careful);
    return null;
  } catch (error) {
    return error;
  }
}

function ruleOf(error: unknown): string | undefined {
  return error instanceof BrokenInvariant ? error.rule : (error as Error | null)?.name;
}

function shrunk(history: CoreHistory, fails: (history: CoreHistory) => boolean): CoreHistory {
  for (const smaller of simplifications(history)) if (fails(smaller)) return shrunk(smaller, fails);
  return history;
}

function* simplifications(history: CoreHistory): Generator<CoreHistory> {
  const { steps, rules = {} } = history;
  const without = <T extends object>(object: T, key: string): T =>
    Object.fromEntries(Object.entries(object).filter(([other]) => other !== key)) as T;
  for (const count of [2, 1])
    for (const index of steps.keys()) yield { ...history, steps: steps.toSpliced(index, count) };
  for (const key of Object.keys(rules)) yield { ...history, rules: without(rules, key) };
  for (const key of ["author", "risk"]) if (key in history) yield without(history, key);
  for (const [index, step] of steps.entries()) {
    const replaced = (other: CoreStep): CoreHistory => ({ ...history, steps: steps.with(index, other) });
    if (step.do === "clear") yield replaced({ do: "pass" });
    for (const key of ["tied", "late", "via", "twice", "risk", "only", "whose"])
      if (key in step) yield replaced(without(step, key));
  }
}
