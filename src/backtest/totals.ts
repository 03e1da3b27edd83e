import { groupBy } from "../core/lists.ts";
import { higher, RISK_CLASSES, type RiskClass } from "../core/verdict/risk.ts";
import { type JudgedChange, pathOf, unpermitted } from "./ruling.ts";

const MAX_PATHS = 10;

/** Counts of changes. One that has a reason twice counts once. */
export interface Totals {
  changes: number;
  classes: Record<RiskClass, number>;
  reasons: Record<string, number>;
  marks: Record<string, number>;
}

export function totalsOf(changes: JudgedChange[]): Totals {
  const classes = RISK_CLASSES.map((risk) => [risk, changes.filter(({ ruling }) => ruling.class === risk).length]);
  return {
    changes: changes.length,
    classes: Object.fromEntries(classes),
    reasons: Object.fromEntries(ranked(changes.map(({ ruling }) => ruling.reasons.map(({ code }) => code)))),
    marks: Object.fromEntries(ranked(changes.map(({ marks }) => marks))),
  };
}

/** How many of the lists hold each name, most first. */
export function ranked(lists: string[][]): [name: string, count: number][] {
  const groups = groupBy(
    lists.flatMap((names) => [...new Set(names)]),
    (name) => name,
  );
  const counts = [...groups].map(([name, all]): [string, number] => [name, all.length]);
  return counts.sort(([one, a], [other, b]) => b - a || (one < other ? -1 : 1));
}

export interface CostlyPath {
  path: string;
  class: RiskClass;
  /** In how many changes it needed permission, or lay outside an agent's capability. */
  changes: number;
}

/** The paths that most often ask for more than an approval. */
export function costliestPaths(changes: JudgedChange[]): CostlyPath[] {
  const costly = changes.map(({ ruling }) => [
    ...unpermitted(ruling),
    ...ruling.changes.filter(({ forbiddenTo }) => forbiddenTo.length > 0),
  ]);
  const byPath = groupBy(costly.flat(), pathOf);
  return ranked(costly.map((files) => files.map(pathOf)))
    .slice(0, MAX_PATHS)
    .map(([path, count]) => {
      const classes = (byPath.get(path) ?? []).map((file) => file.class);
      return { path, class: classes.reduce(higher), changes: count };
    });
}
