import { type Move, pairMoves } from "../action/moves.ts";
import { foldPath } from "../action/paths.ts";
import { type Change, pathBytes } from "../action/pull-request-action.ts";
import { BUILT_IN, type BuiltIn, type Patterns, patternsOf } from "../policy/built-in-risk.ts";
import { matchEach } from "../policy/comparisons.ts";
import { type Matcher, type Path, pathCompiler } from "../policy/glob.ts";
import type { Layer, Policy } from "../policy/policy.ts";
import { atOnce, each, indexEach, type Steps } from "../steps.ts";
import { RISK_CLASSES, type RiskClass } from "./risk-class.ts";

export { RISK_CLASSES, type RiskClass };

type RiskRule = Policy["risk"][number];

export interface Classified {
  change: Change;
  path: Path;
  class: RiskClass;
  /** The policy's rules that its path matches. */
  rules: readonly RiskRule[];
  /** The other half, if this is the deletion or the addition of a file that was moved. */
  move: Classified | null;
  /** It was edited on the way. */
  edited?: true;
  /** The id of the criterion that covers it. `assess` fills this in, and the next. */
  criterion: string | null;
  /** The agents whose capabilities leave it out. */
  forbiddenTo: readonly string[];
}

const NONE: readonly string[] = [];

export function higher(a: RiskClass, b: RiskClass): RiskClass {
  return RISK_CLASSES.indexOf(a) > RISK_CLASSES.indexOf(b) ? a : b;
}

export function toPath(text: string): Path {
  return { text, folded: foldPath(text) };
}

/** Gives one list for all that have the same members, since most of a pull request's changes are alike. */
export function sharedSubsets<T, R>(all: T[], give: (one: T) => R): (test: (one: T) => boolean) => readonly R[] {
  const lists = new Map<string, R[]>();
  return (test) => {
    const places = [...all.keys()].filter((at) => test(all[at] as T));
    const key = places.join();
    if (!lists.has(key))
      lists.set(
        key,
        places.map((at) => give(all[at] as T)),
      );
    return lists.get(key) as R[];
  };
}

export function classify(changes: Change[], policy: Policy, builtIn: BuiltIn = BUILT_IN): Classified[] {
  return atOnce(classifying(changes, policy, builtIn));
}

/** Without `moves`, a file that was moved and edited is a deletion. That never changes whether any change is CRITICAL. */
export function* classifying(
  changes: Change[],
  policy: Policy,
  builtIn: BuiltIn = BUILT_IN,
  moves: Move[] = [],
): Steps<Classified[]> {
  const classified = yield* classifyingUnder(policy, changes, builtIn, moves);
  if (!policy.floor) return classified;
  const required = yield* classifyingUnder(policy.floor, changes, builtIn, moves);
  let at = 0;
  yield* each(classified, (one) => {
    one.class = higher(one.class, (required[at++] as Classified).class);
  });
  return classified;
}

function* classifyingUnder(policy: Layer, changes: Change[], builtIn: BuiltIn, moves: Move[]): Steps<Classified[]> {
  const patterns = patternsOf(builtIn);
  const compile = pathCompiler();
  const matchers: { rule: RiskRule; matches: Matcher<Path> }[] = [];
  for (const rule of changes.length > 0 ? policy.risk : [])
    matchers.push({ rule, matches: yield* compile(rule.paths, rule.class === "low" ? "permits" : "restricts") });
  // A rule that also restricts matches loosely for that, but lowers only what it names exactly.
  const overrides: Matcher<Path>[] = [];
  for (const { rule } of matchers) if (rule.override) overrides.push(yield* compile(rule.paths, "permits"));
  const overridden = (path: Path): boolean => overrides.some((matches) => matches(path));
  const rulesThat = sharedSubsets(matchers, ({ rule }) => rule);
  const classified: Classified[] = [];
  yield* matchEach(changes, (change) => {
    const path = toPath("path" in change ? change.path : pathBytes(change).toString());
    const rules = rulesThat(({ matches }) => matches(path));
    const own = builtInClass(change, path, patterns).filter((risk) => risk !== "high" || !overridden(path));
    const listed = [...own, ...rules.map((rule) => rule.class)];
    const risk = listed.length > 0 ? listed.reduce(higher) : "moderate";
    classified.push({ change, path, class: risk, rules, move: null, criterion: null, forbiddenTo: NONE });
  });
  yield* linkMoves(classified, changes, moves);
  yield* matchEach(classified, (one) => {
    if (one.change.after !== null) return;
    one.class = higher(one.class, one.move?.class ?? (overridden(one.path) ? "low" : "high"));
    if (one.move) one.move.class = one.class;
  });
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

function* linkMoves(classified: Classified[], changes: Change[], moves: Move[]): Steps<void> {
  const { unchanged, edited } = yield* pairMoves(changes, moves);
  if (unchanged.length + edited.length === 0) return;
  const items = yield* indexEach(classified, ({ change }) => change);
  const link = (pair: Change[]): Classified[] => {
    const [from, to] = pair.map((change) => items.get(change)) as [Classified, Classified];
    [from.move, to.move] = [to, from];
    return [from, to];
  };
  yield* each(unchanged, link);
  for (const half of edited.flatMap(link)) half.edited = true;
}
