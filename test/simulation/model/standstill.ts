import { ancestry } from "./facts.ts";
import { type Check, type Model, REQUIRED } from "./model.ts";
import { Violation } from "./violation.ts";

/**
 * Begins when an App under strain has had all the news, and time to take greens away. Nobody acts from then until things
 * have settled, so whatever the model rules out at the end was ruled out all along.
 */
export class Standstill {
  readonly #greens: { commit: string; at: number }[] = [];

  constructor(checks: Check[], now: number) {
    for (const check of checks) this.posted(check, now);
  }

  posted({ name, green, commit }: Check, at: number): void {
    if (name === REQUIRED && green) this.#greens.push({ commit, at });
  }

  /** Call it once the model has settled. */
  judge(model: Model): void {
    const wrong = this.#greens.find(({ commit, at }) => !mayBeGreen(model, commit, at));
    if (wrong)
      throw new Violation("under-strain", `${wrong.commit.slice(0, 7)} was green while news against it waited`);
  }
}

function mayBeGreen(model: Model, commit: string, now: number): boolean {
  const outlook = { ...model.outlook, now };
  const passes = (number: number): boolean => model.pull(number)?.green(outlook).may === true;
  const group = outlook.groups.find((one) => one.commit === commit);
  if (group) return group.members.every(passes);
  const there = outlook.pulls.filter(({ head }) => head === commit);
  const open = there.flatMap(({ open, base, number }) => (open && base === "main" ? number : []));
  const yields = (number: number): boolean => model.pull(number)?.provenance.outsider.may === true;
  if (open.length > 0) return open.some(passes) && open.every((number) => passes(number) || yields(number));
  return there.some(({ merged }) => merged) || ancestry(outlook, outlook.tips.main as string).has(commit);
}
