import fc from "fast-check";
import { drawHistory } from "./draw.ts";
import type { History, Step } from "./history.ts";

export const PLAINEST = {
  webhooks: "prompt",
  outage: null,
  lag: null,
  hasty: false,
  strike: null,
  until: "idle",
  luck: 0,
} as const satisfies Omit<Step, "act">;

/** Shrinks a history by dropping steps and by calming them. Shrinking every field would replay it many hundred times. */
class Histories extends fc.Arbitrary<History> {
  generate(random: fc.Random): fc.Value<History> {
    return new fc.Value(drawHistory(random), undefined);
  }

  canShrinkWithoutContext(_: unknown): _ is History {
    return false;
  }

  /** The context is the number of the try that last still failed. The search goes on from there, and wraps round. */
  shrink({ setup, steps }: History, context: unknown): fc.Stream<fc.Value<History>> {
    const shorter = steps.map((_, index) => steps.toSpliced(index, 1));
    const calmer = steps.flatMap((step, index) =>
      Object.entries(PLAINEST)
        .filter(([key, value]) => step[key as keyof Step] !== value)
        .map(([key, value]) => steps.with(index, { ...step, [key]: value })),
    );
    const tries = [...shorter.reverse(), ...calmer].map((one, index) => new fc.Value({ setup, steps: one }, index));
    const from = Number(context ?? 0);
    return fc.stream([...tries.slice(from), ...tries.slice(0, from)].values());
  }
}

export const histories: fc.Arbitrary<History> = new Histories();
