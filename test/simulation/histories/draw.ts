import type fc from "fast-check";
import type { Method } from "../model/facts.ts";
import { withCalls } from "./call-episodes.ts";
import { Dice } from "./dice.ts";
import { COMMON, type Episodes, FEATURES } from "./episodes.ts";
import type { Feature, History, Setup } from "./history.ts";
import { withStolenToken } from "./key-episodes.ts";
import { STRAINS, withStrain } from "./strain.ts";

type Drawn = keyof typeof FEATURES;

/** No episode starts after so many steps. */
const ENOUGH = 9;
const OPENS: Partial<Record<Feature, number>> = { objectives: 1, dispatches: -1, commands: -1 };
const RUNNING: Feature[] = ["dispatches", "dispatches in a pull request", "commands"];

/** A history has only a few features, so that it goes deep into each and into what they do to each other. */
export function drawHistory(random: fc.Random): History {
  const dice = new Dice(random);
  const history = drawMain(dice);
  // The model of calls knows no objectives.
  if (dice.chance(1, 10) && !dice.has("objectives")) return withCalls(dice, history);
  return dice.chance(1, 25) ? withStolenToken(dice, history) : history;
}

function drawMain(dice: Dice): History {
  const features = drawFeatures(dice);
  dice.features = features;
  dice.temper = dice.pick(0, 1, 4, 9);
  const tables = features.map((feature) => FEATURES[feature]);
  // Most episodes need a pull request, and some an objective.
  const opening = features.toSorted((a, b) => (OPENS[b] ?? 0) - (OPENS[a] ?? 0))[0] as Drawn;
  const [[, first]] = FEATURES[opening] as [Episodes[number]];
  const steps = first(dice);
  const turns = [
    ...tables,
    ...Array.from({ length: dice.pick(0, 1, 1, 2, 4) }, () => dice.pick(COMMON, COMMON, ...tables)),
  ];
  while (turns.length > 0 && steps.length < ENOUGH) {
    const table = dice.pick(...turns);
    turns.splice(turns.indexOf(table), 1);
    steps.push(...dice.weighted(...table)(dice));
  }
  const setup = drawSetup(dice, features);
  if (!dice.chance(1, 6)) return { setup, steps };
  const strain = dice.pick("limits", ...STRAINS);
  return { setup: { ...setup, features: [...features, strain] }, steps: withStrain(dice, strain, steps) };
}

function drawFeatures(dice: Dice): Drawn[] {
  const all = Object.keys(FEATURES) as Drawn[];
  const features = [...new Set(Array.from({ length: dice.pick(2, 2, 3, 3) }, () => dice.pick(...all)))];
  // The model knows objectives only as a pull request has them.
  return features.includes("objectives") ? features.filter((feature) => !RUNNING.includes(feature)) : features;
}

function drawSetup(dice: Dice, features: Feature[]): Setup {
  const methods = dice.pick<Method[]>(
    ["merge", "squash", "rebase"],
    ["squash", "rebase", "merge"],
    ["rebase", "merge", "squash"],
    ["merge", "squash"],
    ["squash"],
  );
  return {
    features,
    methods,
    queue: dice.has("queue") || dice.chance(1),
    policy: dice.weighted(
      [12, "plain"],
      [1, "two"],
      [1, "everyone"],
      [1, "solo"],
      [dice.has("policies") ? 6 : 0, "brief"],
    ),
    terms: {
      reviewsCount: dice.has("reviews") && dice.chance(6),
      codeOwners: dice.has("code owners"),
      needsTests: dice.has("obligations"),
      needsObjective: dice.has("objectives") && dice.chance(4),
      carriesOver: dice.has("carry-over") && dice.chance(8),
    },
  };
}
