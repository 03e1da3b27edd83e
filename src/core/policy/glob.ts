import braces from "braces";
import { LRUCache } from "lru-cache";
import { atOnce, type Steps } from "../steps.ts";
import { spend } from "./comparisons.ts";
import { matchName } from "./match-name.ts";

const MAX_LENGTH = 512;
const MAX_BRACES = 3;
const MAX_ALTERNATIVES = 64;
const MAX_STARS_PER_SEGMENT = 3;
/** Of patterns, that are compiled without a pause. */
const CHARACTERS_A_STEP = 2048;

export type Matcher<T = string> = (subject: T) => boolean;

/** Why a pattern cannot be used, or null. The limits bound the work that one pattern can cause. */
export function globProblem(pattern: string): string | null {
  const body = pattern.replace(/^!/, "");
  if (body.replaceAll("/", "").trim() === "") return "is empty";
  if (body.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  const syntax = withoutEscapes(body);
  if (/\{[^}]*\.\./.test(syntax)) return "has a range in braces; list the alternatives";
  const tooMany = `has more than ${MAX_BRACES} pairs of braces or ${MAX_ALTERNATIVES} alternatives`;
  if (syntax.split("{").length - 1 > MAX_BRACES || syntax.split(",").length > MAX_ALTERNATIVES) return tooMany;
  const alternatives = expand(syntax);
  if (alternatives.length > MAX_ALTERNATIVES) return tooMany;
  if (alternatives.flat().some((segment) => segment.split(/\*+/).length - 1 > MAX_STARS_PER_SEGMENT)) {
    return `has more than ${MAX_STARS_PER_SEGMENT} stars between two slashes, which is slow to match`;
  }
  return null;
}

function withoutEscapes(pattern: string): string {
  return pattern.replace(/\\./gs, "_");
}

/** Matches what one of the patterns matches and no `!pattern` does, whatever their order. */
export function matchGlobs(patterns: readonly string[], options: { ignoreCase?: boolean } = {}): Matcher {
  const [including, excluding] = bySign(patterns);
  const ignoreCase = options.ignoreCase ?? false;
  const matches = without(anyOf(including, ignoreCase), anyOf(excluding, ignoreCase));
  return (path) => matches(path.split("/"));
}

/**
 * The same for paths, where a plain name also stands for what is under it. Spelling never works in a proposal's
 * favour: the side that restricts ignores letter case, and the side that permits does not.
 */
export function matchPaths(patterns: readonly string[], effect: Effect): Matcher<Path> {
  return atOnce(pathCompiler()(patterns, effect));
}

type Effect = "permits" | "restricts";

/** Gives `matchPaths` in steps, whose length is counted over all its calls. */
export function pathCompiler(): (patterns: readonly string[], effect: Effect) => Steps<Matcher<Path>> {
  const progress = { characters: 0 };
  function* side(list: string[], loose: boolean): Steps<Matcher<Path>> {
    const names = list.filter((pattern) => !/[*?][^/]*$|\/$/.test(withoutEscapes(pattern)));
    const all = [...list, ...names.map((name) => `${name}/**`)];
    const test = yield* compiling(loose ? all.map((pattern) => pattern.normalize("NFKC")) : all, loose, progress);
    return (path) => {
      const { text, folded } = namesOf(path);
      return test(text) || (loose && folded !== null && test(folded));
    };
  }
  return function* (patterns, effect) {
    const [including, excluding] = bySign(patterns);
    return without(yield* side(including, effect === "restricts"), yield* side(excluding, effect === "permits"));
  };
}

export interface Path {
  text: string;
  /** As `foldPath` gives it. */
  folded: string;
}

/** A path meets every rule in a row, and splitting it each time would cost more than matching it. */
let last: { path: Path; text: string[]; folded: string[] | null } | undefined;

function namesOf(path: Path): { text: string[]; folded: string[] | null } {
  if (last?.path !== path)
    last = { path, text: path.text.split("/"), folded: path.folded === path.text ? null : path.folded.split("/") };
  return last;
}

/** False for a pattern that starts with `!`, which only takes away. */
export function isIncluding(pattern: string): boolean {
  return !pattern.startsWith("!");
}

function bySign(patterns: readonly string[]): [including: string[], excluding: string[]] {
  const excluding = patterns.filter((pattern) => !isIncluding(pattern)).map((pattern) => pattern.slice(1));
  return [patterns.filter(isIncluding), excluding];
}

function without<T>(included: Matcher<T>, excluded: Matcher<T>): Matcher<T> {
  return (subject) => included(subject) && !excluded(subject);
}

/** Matches the names of a path against patterns without `!`. */
export function anyOf(patterns: string[], ignoreCase: boolean): Matcher<string[]> {
  return atOnce(compiling(patterns, ignoreCase, { characters: 0 }));
}

function* compiling(patterns: string[], nocase: boolean, progress: { characters: number }): Steps<Matcher<string[]>> {
  const steps = new Map<string, Step>();
  const stepOf = (segment: string): Step => {
    if (!steps.has(segment)) steps.set(segment, segment === "**" ? "any" : matchName(segment, nocase));
    return steps.get(segment) as Step;
  };
  const compiled: Step[][] = [];
  for (const pattern of patterns) {
    for (const segments of expand(pattern)) {
      compiled.push(segments.filter((one, at) => one !== "**" || segments[at - 1] !== "**").map(stepOf));
      progress.characters += pattern.length;
      if (progress.characters % CHARACTERS_A_STEP < pattern.length) yield;
    }
  }
  return (names) => compiled.some((steps) => walk(steps, names));
}

/** A test of one name, or `**`. */
type Step = Matcher | "any";

/** A pattern is expanded to be checked, to be counted and in each pass, and `braces` is slow. */
const expansions = new LRUCache<string, string[]>({
  maxSize: 1024 * 1024,
  sizeCalculation: (alternatives, pattern) => (alternatives.length + 1) * (pattern.length + 20),
  memoMethod: (pattern) => braces(pattern, { expand: true, keepEscaping: true }),
});

/** A pattern's alternatives without braces, each as its segments. */
export function expand(pattern: string): string[][] {
  const rooted = pattern.replace(/^\.?\//, "").replace(/\/$/, "/**");
  if (!rooted.includes("{")) return [rooted.split("/")];
  // `braces` reads quotes, parentheses and `${` as a shell would, and drops two kinds of space.
  const escaped = rooted.replace(/(\\?\$(?=\{))|\\.|(["'`()\u00A0\uFEFF])/gs, (found, dollar, bare) =>
    dollar ? "[$]" : bare ? `\\${bare}` : found,
  );
  return expansions.memo(escaped).map((one) => one.split("/"));
}

/** Only the latest `**` is ever widened, so the work is at most steps × names. */
function walk(steps: Step[], names: string[]): boolean {
  let step = 0;
  let name = 0;
  let resumeStep = -1;
  let resumeName = 0;
  while (name < names.length) {
    spend(1);
    const test = steps[step];
    if (test === "any") {
      resumeStep = ++step;
      resumeName = name;
    } else if (test?.(names[name] as string)) {
      step++;
      name++;
    } else if (resumeStep < 0) {
      return false;
    } else {
      step = resumeStep;
      name = ++resumeName;
    }
  }
  return step === steps.length;
}
