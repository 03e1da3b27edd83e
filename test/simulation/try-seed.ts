import fc from "fast-check";
import type { Feature, History, Step } from "./histories/history.ts";
import { histories, PLAINEST } from "./histories/shrinking.ts";
import type { Violation } from "./model/violation.ts";
import { type PlayOptions, playHistory } from "./play-history.ts";

export interface Failure {
  seed: number;
  error: Error;
  /** The history that fails, shrunk if that was asked for. */
  history: History;
}

/** Neighbouring seeds would begin with nearly the same random numbers. */
function drawOf(seed: number): { seed: number; numRuns: number; unbiased: boolean } {
  return { seed: Math.imul(seed, 0x9e3779b1), numRuns: 1, unbiased: true };
}

export function* seedsFrom(first: number, feature?: Feature): Generator<number, never> {
  for (let seed = first; ; seed++)
    if (!feature || fc.sample(histories, drawOf(seed))[0]?.setup.features.includes(feature)) yield seed;
}

/** Plays the one history that a seed stands for. Null if it passes. */
export async function trySeed(seed: number, options: PlayOptions & { shrink?: boolean } = {}): Promise<Failure | null> {
  const { shrink = true, ...first } = options;
  let failure: Violation | undefined;
  const property = fc.asyncProperty(histories, (history) =>
    playHistory(history, failure ? {} : first).catch((error: Violation) => {
      failure ??= error;
      // A smaller history that breaks another invariant would hide this one.
      if (error.invariant === failure.invariant) throw error;
    }),
  );
  const result = await fc.check(property, { ...drawOf(seed), endOnFailure: !shrink });
  return result.counterexample && { seed, error: result.errorInstance as Error, history: result.counterexample[0] };
}

export function printFailure({ seed, error, history: { setup, steps } }: Failure): string {
  const unusual = (step: Step): object =>
    Object.fromEntries(Object.entries(step).filter(([key, value]) => PLAINEST[key as keyof typeof PLAINEST] !== value));
  return [
    `Seed ${seed} fails. ${error.message}`,
    ...[setup, ...steps.map(unusual)].map((part) => `  ${JSON.stringify(part)}`),
    `Replay it with: npm run simulate -- --histories 1 --seed ${seed} --trace`,
  ].join("\n");
}
