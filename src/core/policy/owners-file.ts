import { TooLarge } from "../errors.ts";
import type { Steps } from "../steps.ts";
import type { LineFault } from "./approver.ts";
import { anyOf, expand, globProblem, type Matcher } from "./glob.ts";

const MAX_LINES = 50_000;
const MAX_LINE_LENGTH = 20_000;
/** Of owners, folders and files. One with a wildcard takes as much memory as `WILD` plain ones. */
export const MAX_NAMES = 300_000;
const WILD = 30;
const MAX_COMPARISONS = 5_000_000;
/** The `weight` of a usual line times the length of a usual path. More than that counts as further comparisons. */
const USUAL = 1000;
const COMPARISONS_A_STEP = 64;
const OWNER = /^(@[\w-]+(\/(?!\.+$)[\w.-]+|\[bot\])?|[^@\s]+@[^@\s]+)$/;
const MAX_QUOTED = 100;
const MAX_READINGS = 8;

/** A rule of a CODEOWNERS file. One that has a fault has no owners, and matches what it may have been meant for. */
export interface OwnerLine {
  number: number;
  globs: string[];
  /** As written, in lower case. */
  owners: string[];
  fault: LineFault | null;
}

/** `weight` is the most that matching can cost for each character of a path. Few lines are ever tried. */
type Candidate = { line: OwnerLine; weight: number; matches?: Matcher<string[]> };

export interface OwnersFile {
  lines: OwnerLine[];
  /** Each line, in order, under a name that a path must hold to match it, or under "" if there is none. */
  byName: Map<string, Candidate[]>;
  /** As `MAX_NAMES` counts them. */
  names: number;
}

export const NO_OWNERS: OwnersFile = { lines: [], byName: new Map(), names: 0 };

/** As on GitHub, patterns follow gitignore without `!` and `[ ]`, and letter case counts. */
export function* parseOwners(bytes: Uint8Array): Steps<OwnersFile> {
  const file: OwnersFile = { lines: [], byName: new Map(), names: 0 };
  const text = new TextDecoder().decode(bytes);
  // UTF-16, in which no line can be read.
  if (text.includes("\0")) {
    add(file, { number: 1, globs: ["**"], owners: [], fault: { why: "encoding" } });
    return file;
  }
  const lines = text.split(/\r\n?|\n/, MAX_LINES + 2);
  if (lines.length > MAX_LINES + 1) throw new TooLarge(MAX_LINES, "lines in CODEOWNERS");
  for (const [index, written] of lines.entries()) {
    const line = parseLine(written.trim(), index + 1);
    if (!line) continue;
    add(file, line);
    if (file.names > MAX_NAMES) throw new TooLarge(MAX_NAMES, "names of owners, folders and files in CODEOWNERS");
    yield;
  }
  return file;
}

function add(file: OwnersFile, line: OwnerLine): void {
  const isWild = (name: string): boolean => /[*?[\\]/.test(name);
  const held = (name: string): Candidate[] => file.byName.get(name) ?? [];
  const candidate: Candidate = { line, weight: 0 };
  const counted = new Set<string>();
  for (const names of line.globs.flatMap(expand)) {
    let rarest = "";
    for (const name of names) {
      candidate.weight += isWild(name) ? name.length : 1;
      if (name !== "" && !isWild(name) && (rarest === "" || held(name).length <= held(rarest).length)) rarest = name;
    }
    const others = held(rarest);
    if (others.at(-1) !== candidate) others.push(candidate);
    file.byName.set(rarest, others);
    // A line's second glob is its first with `/**`.
    const own = names.filter((name) => name !== "**");
    if (counted.size < counted.add(own.join("/")).size)
      file.names += own.reduce(
        (sum, name) => sum + (isWild(name) ? WILD : 1),
        Math.max(names.length - own.length - 2, 0),
      );
  }
  file.names += line.owners.length;
  file.lines.push(line);
}

/** For each path the last line that matches, which is the only one that counts. */
export function* linesFor(paths: string[], { byName }: OwnersFile): Steps<(OwnerLine | undefined)[]> {
  const found: (OwnerLine | undefined)[] = [];
  let [comparisons, pause] = [0, COMPARISONS_A_STEP];
  for (const path of paths) {
    let last: OwnerLine | undefined;
    const names = path.split("/");
    for (const name of new Set(names.toReversed()).add("")) {
      const candidates = byName.get(name) ?? [];
      for (let at = candidates.length - 1; at >= 0; at--) {
        const candidate = candidates[at] as Candidate;
        if (last && candidate.line.number <= last.number) break;
        comparisons += Math.max(1, (candidate.weight * path.length) / USUAL);
        if (comparisons > MAX_COMPARISONS)
          throw new TooLarge(MAX_COMPARISONS, "comparisons of a changed path with a line of CODEOWNERS");
        candidate.matches ??= anyOf(candidate.line.globs, false);
        if (candidate.matches(names)) last = candidate.line;
        if (comparisons < pause) continue;
        pause = comparisons + COMPARISONS_A_STEP;
        yield;
      }
    }
    if (found.push(last) % COMPARISONS_A_STEP === 0) yield;
  }
  return found;
}

function parseLine(line: string, number: number): OwnerLine | null {
  if (line === "" || line.startsWith("#")) return null;
  if (line.length > MAX_LINE_LENGTH) throw new TooLarge(MAX_LINE_LENGTH, `characters in line ${number} of CODEOWNERS`);
  const words = line.match(/(?:\\.|[^\s\\])+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith("#"));
  const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
  if (!pattern) return null;
  const fault = faultOf(pattern, owners);
  // A line with no owners could only have taken some away, so nothing is lost with it.
  if (fault) return { number, globs: owners.length > 0 ? guessPaths(pattern, owners) : [], owners: [], fault };
  const globs = toGlobs(pattern);
  // Skipping a line that GitHub obeys would let its files go without their owners.
  if (!globs.every(isUsable)) throw new TooLarge(3, "stars in one name, or 512 characters, in a CODEOWNERS pattern");
  return { number, globs, owners: owners.map((owner) => owner.toLowerCase()), fault: null };
}

function faultOf(pattern: string, owners: string[]): LineFault | null {
  const quote = (word: string): string => word.slice(0, MAX_QUOTED).toWellFormed();
  if (pattern.includes("\uFFFD")) return { why: "encoding" };
  const bracket = pattern.search(/(?<!\\)\[/);
  if (/^!|^\\#/.test(pattern) || (bracket >= 0 && pattern.includes("]", bracket)))
    return { why: "pattern", text: quote(pattern) };
  const malformed = owners.find((owner) => !OWNER.test(owner));
  return malformed === undefined ? null : { why: "owner", text: quote(malformed) };
}

/** The words before the first owner may be several patterns, or one with blanks in it. What cannot be told matches. */
function guessPaths(pattern: string, rest: string[]): string[] {
  const firstOwner = rest.findIndex((word) => word.includes("@"));
  const words = [pattern, ...rest.slice(0, Math.max(firstOwner, 0))];
  if (words.length > MAX_READINGS) return ["**"];
  const globs = [...new Set([...words, words.join(" ")])]
    .map((reading) => reading.replace(/^["'!]|["',]$/g, "").replaceAll("\uFFFD", "?"))
    .flatMap(toGlobs);
  return globs.every(isUsable) ? globs : ["**"];
}

function isUsable(glob: string): boolean {
  // A name can be a blank, which a policy would take for an empty pattern.
  return globProblem(glob.replaceAll(" ", "_")) === null;
}

function toGlobs(pattern: string): string[] {
  const body = pattern
    .replace(/^\/|\/$/g, "")
    .replaceAll("\\ ", " ")
    .replace(/(\\.)|[{}]/g, (found, escaped) => escaped ?? `\\${found}`);
  const anchored = pattern.startsWith("/") || body.includes("/");
  const glob = anchored ? `/${body}` : `**/${body}`;
  if (body === "") return [];
  // A closing slash asks for a folder, so two stars before it stand for at least one.
  if (pattern.endsWith("/")) return [`${glob.replace(/\/\*\*$/, "/*")}/**`];
  // `docs/*` owns the files in `docs`, and not those further down.
  return anchored && /(^|\/)\*$/.test(body) ? [glob] : [glob, `${glob}/**`];
}
