import braces from "braces";
import picomatch from "picomatch";

const MAX_LENGTH = 512;
const MAX_BRACES = 3;
const MAX_ALTERNATIVES = 64;
const MAX_STARS_PER_SEGMENT = 3;

export type Matcher = (path: string) => boolean;

/** Why a pattern cannot be used, or null. The limits keep a match from backtracking for long. */
export function globProblem(pattern: string): string | null {
  const body = pattern.replace(/^!/, "");
  if (body.replaceAll("/", "").trim() === "") return "is empty";
  if (body.length > MAX_LENGTH) return `is longer than ${MAX_LENGTH} characters`;
  if (/\{[^}]*\.\./.test(body)) return "has a range in braces; list the alternatives";
  const tooMany = `has more than ${MAX_BRACES} pairs of braces or ${MAX_ALTERNATIVES} alternatives`;
  if ((body.match(/(?<!\\)\{/g)?.length ?? 0) > MAX_BRACES || body.split(",").length > MAX_ALTERNATIVES) return tooMany;
  const alternatives = expand(body);
  if (alternatives.length > MAX_ALTERNATIVES) return tooMany;
  const stars = (segment: string): number => segment.match(/(?<!\\)\*+/g)?.length ?? 0;
  if (alternatives.flat().some((segment) => stars(segment) > MAX_STARS_PER_SEGMENT)) {
    return `has more than ${MAX_STARS_PER_SEGMENT} stars between two slashes, which is slow to match`;
  }
  return null;
}

/** Matches what one of the patterns matches and no `!pattern` does, whatever their order. */
export function matchGlobs(patterns: readonly string[], options: { ignoreCase?: boolean } = {}): Matcher {
  const [included, excluded] = bySign(patterns).map((list) => anyOf(list, options.ignoreCase ?? false)) as [
    Matcher,
    Matcher,
  ];
  return (path) => included(path) && !excluded(path);
}

/**
 * The same for paths, where a plain name also stands for what is under it. Spelling never works in a proposal's
 * favour: the side that restricts ignores letter case, and the side that permits does not.
 */
export function matchPaths(patterns: readonly string[], effect: "permits" | "restricts"): (path: Path) => boolean {
  const [included, excluded] = bySign(patterns).map((list, sign) => {
    const folders = list.filter((pattern) => !/[*?][^/]*$|\/$/.test(pattern)).map((pattern) => `${pattern}/**`);
    const loose = (sign === 0) === (effect === "restricts");
    const test = anyOf(
      [...list, ...folders].map((pattern) => (loose ? pattern.normalize("NFKC") : pattern)),
      loose,
    );
    return ({ text, folded }: Path) => test(text) || (loose && test(folded));
  }) as [(path: Path) => boolean, (path: Path) => boolean];
  return (path) => included(path) && !excluded(path);
}

export interface Path {
  text: string;
  /** As `foldPath` gives it. */
  folded: string;
}

function bySign(patterns: readonly string[]): [included: string[], excluded: string[]] {
  const excluded = patterns.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  return [patterns.filter((pattern) => !pattern.startsWith("!")), excluded];
}

function anyOf(patterns: string[], ignoreCase: boolean): Matcher {
  const compiled = patterns.flatMap(expand).map((segments) => segments.map((segment) => compile(segment, ignoreCase)));
  if (compiled.length === 0) return () => false;
  return (path) => {
    const names = path.split("/");
    return compiled.some((steps) => walk(steps, names));
  };
}

/** A test of one name, or `**`. */
type Step = Matcher | "any";

function expand(pattern: string): string[][] {
  const rooted = pattern.replace(/^\.?\//, "").replace(/\/$/, "/**");
  return braces(rooted, { expand: true, keepEscaping: true, keepQuotes: true }).map((one) => one.split("/"));
}

function compile(segment: string, nocase: boolean): Step {
  if (segment === "**") return "any";
  if (!nocase && !/[*?[\\]/.test(segment)) return (name) => name === segment;
  if (segment === "") return () => false;
  // picomatch would pass these on to the regular expression, but folders are really named `(group)` and `c++`.
  const literal = segment.replace(/\\.|[()|+@"{}$]|\*+/gs, (found) =>
    found.startsWith("\\") ? found : found.startsWith("*") ? "*" : `\\${found}`,
  );
  const flags = nocase ? "si" : "s";
  const expression = picomatch.makeRe(literal, { dot: true, nonegate: true, posix: true, fastpaths: false, flags });
  return (name) => name === segment || expression.test(name);
}

/** Only the latest `**` is ever widened, so the work is at most steps × names. */
function walk(steps: Step[], names: string[]): boolean {
  let step = 0;
  let name = 0;
  let resumeStep = -1;
  let resumeName = 0;
  while (name < names.length) {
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
