import { foldPath } from "../action/paths.ts";
import { type Change, pathBytes } from "../action/pull-request-action.ts";
import { BUILT_IN, type BuiltIn, type Patterns, patternsOf } from "../policy/built-in-risk.ts";
import { matchPaths, type Path } from "../policy/glob.ts";
import type { Policy } from "../policy/policy.ts";

export const RISK_CLASSES = ["low", "moderate", "high", "critical"] as const;
export type RiskClass = (typeof RISK_CLASSES)[number];

type RiskRule = Policy["risk"][number];

export interface Classified {
  change: Change;
  path: Path;
  class: RiskClass;
  /** The policy's rules that its path matches. */
  rules: RiskRule[];
  /** The other half, if this is the deletion or the addition of a file that was moved unchanged. */
  move: Classified | null;
}

export function highest(classes: Iterable<RiskClass>): RiskClass {
  const present = new Set(classes);
  return RISK_CLASSES.findLast((one) => present.has(one)) ?? "low";
}

export function toPath(text: string): Path {
  return { text, folded: foldPath(text) };
}

export function classify(changes: Change[], policy: Policy, builtIn: BuiltIn = BUILT_IN): Classified[] {
  const patterns = patternsOf(builtIn);
  const matchers = policy.risk.map((rule) => ({
    rule,
    matches: matchPaths(rule.paths, rule.class === "low" ? "permits" : "restricts"),
  }));
  const classified = changes.map((change): Classified => {
    const path = toPath("path" in change ? change.path : pathBytes(change).toString());
    const rules = matchers.filter(({ matches }) => matches(path)).map(({ rule }) => rule);
    const listed = [...builtInClass(change, path, patterns), ...rules.map((rule) => rule.class)];
    return { change, path, class: listed.length > 0 ? highest(listed) : "moderate", rules, move: null };
  });
  pairMoves(classified);
  for (const one of classified.filter(({ change }) => change.after === null)) {
    one.class = highest([one.class, one.move?.class ?? "high"]);
    if (one.move) one.move.class = one.class;
  }
  return classified;
}

function builtInClass({ before, after }: Change, { text, folded }: Path, patterns: Patterns): RiskClass[] {
  const { critical, manifest, sourceSetting, migration, prose } = patterns;
  // A link named `.github` would stand in for everything under that folder.
  if (critical.test(folded) || folded === ".github") return ["critical"];
  const modes = [before, after].filter((entry) => entry !== null).map(({ mode }) => mode);
  const special = modes.some((mode) => !mode.startsWith("100") || mode !== modes[0]);
  if (special || [manifest, sourceSetting].some((pattern) => pattern.test(folded))) return ["high"];
  if (modes[0] === "100644" && prose.test(text.toLowerCase())) return ["low"];
  return migration.test(folded) ? ["high"] : [];
}

/** Pairs deletions with additions of the same mode and bytes, one to one: first those that kept their name. */
function pairMoves(classified: Classified[]): void {
  for (const nameOf of [(path: string) => path.slice(path.lastIndexOf("/") + 1), () => ""]) {
    const deleted = new Map<string, Classified[]>();
    const unpaired = classified.filter(({ move }) => move === null);
    const key = ({ change: { before, after }, path }: Classified): string => {
      const entry = before ?? after;
      return `${entry?.mode} ${entry?.oid} ${nameOf(path.text)}`;
    };
    for (const one of unpaired.filter(({ change }) => change.after === null).reverse()) {
      const same = deleted.get(key(one)) ?? [];
      same.push(one);
      deleted.set(key(one), same);
    }
    if (deleted.size === 0) return;
    for (const one of unpaired.filter(({ change }) => change.before === null)) {
      one.move = deleted.get(key(one))?.pop() ?? null;
      if (one.move) one.move.move = one;
    }
  }
}
