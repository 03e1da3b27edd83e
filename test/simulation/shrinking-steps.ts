import fc from "fast-check";
import type { Step } from "./histories.ts";

const PLAINEST = { outage: null, webhooks: "prompt", until: "idle", luck: 0 } as const satisfies Partial<Step>;

/** Shrinks a history by dropping steps and by calming them. Shrinking every field would replay it many hundred times. */
export class ShrinkingSteps extends fc.Arbitrary<Step[]> {
  constructor(private readonly drawn: fc.Arbitrary<Step[]>) {
    super();
  }

  generate(random: fc.Random, bias: number | undefined): fc.Value<Step[]> {
    return new fc.Value(this.drawn.generate(random, bias).value, undefined);
  }

  canShrinkWithoutContext(_: unknown): _ is Step[] {
    return false;
  }

  /** The context is the number of the try that last still failed. The search goes on from there, and wraps round. */
  shrink(steps: Step[], context: unknown): fc.Stream<fc.Value<Step[]>> {
    const shorter = steps.map((_, index) => steps.toSpliced(index, 1));
    const calmer = steps.flatMap((step, index) =>
      Object.entries(PLAINEST)
        .filter(([key, value]) => step[key as keyof Step] !== value)
        .map(([key, value]) => steps.with(index, { ...step, [key]: value })),
    );
    const tries = [...shorter.reverse(), ...calmer].map((one, index) => new fc.Value(one, index));
    const from = Number(context ?? 0);
    return fc.stream([...tries.slice(from), ...tries.slice(0, from)].values());
  }
}
