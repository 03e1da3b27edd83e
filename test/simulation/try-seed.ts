import fc from "fast-check";
import { histories, type Step } from "./histories.ts";
import { type PlayOptions, playHistory } from "./play-history.ts";

export interface Failure {
  seed: number;
  error: Error;
  /** The history that fails, shrunk if that was asked for. */
  steps: Step[];
}

/** Plays the one history that a seed stands for. Null if it passes. */
export async function trySeed(seed: number, options: PlayOptions & { shrink?: boolean } = {}): Promise<Failure | null> {
  const { shrink = true, ...first } = options;
  let plays = 0;
  const property = fc.asyncProperty(histories, (steps) => playHistory(steps, plays++ === 0 ? first : {}));
  // Neighbouring seeds would begin with nearly the same random numbers.
  const scattered = Math.imul(seed, 0x9e3779b1);
  const result = await fc.check(property, { seed: scattered, numRuns: 1, unbiased: true, endOnFailure: !shrink });
  return result.counterexample && { seed, error: result.errorInstance as Error, steps: result.counterexample[0] };
}

export function printFailure({ seed, error, steps }: Failure): string {
  const replay = `Replay it with: npm run simulate -- --histories 1 --seed ${seed} --trace`;
  return [`Seed ${seed} fails. ${error.message}`, ...steps.map((step) => `  ${JSON.stringify(step)}`), replay].join(
    "\n",
  );
}
