import { TooLarge } from "../errors.ts";
import { globProblem, type Matcher, matchGlobs } from "./glob.ts";

const OWNER = /^(@[\w-]+(\/(?!\.+$)[\w.-]+|\[bot\])?|[^@\s]+@[^@\s]+)$/;
const MAX_QUOTED = 100;
const MAX_READINGS = 8;

/** What makes GitHub skip a line. `text` is the word at fault. */
export type LineFault = { why: "pattern" | "owner"; text: string } | { why: "encoding" };

/** A rule of a CODEOWNERS file. One that has a fault has no owners, and matches what it may have been meant for. */
export interface OwnerLine {
  number: number;
  matches: Matcher;
  /** As written, in lower case. */
  owners: string[];
  fault: LineFault | null;
}

/** As on GitHub, patterns follow gitignore without `!` and `[ ]`, and letter case counts. */
export function parseOwnerLines(bytes: Uint8Array): OwnerLine[] {
  const text = new TextDecoder().decode(bytes);
  // UTF-16, in which no line can be read.
  if (text.includes("\0")) return [{ number: 1, matches: () => true, owners: [], fault: { why: "encoding" } }];
  return text.split(/\r\n?|\n/).flatMap((line, index) => parseLine(line, index + 1) ?? []);
}

/** The last line that matches is the only one that counts. */
export function lineFor(lines: OwnerLine[], path: string): OwnerLine | undefined {
  return lines.findLast(({ matches }) => matches(path));
}

function parseLine(line: string, number: number): OwnerLine | null {
  const words = line.trim().match(/(?:\\.|[^\s\\])+/g) ?? [];
  const comment = words.findIndex((word) => word.startsWith("#"));
  const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
  if (!pattern) return null;
  const fault = faultOf(pattern, owners);
  // A line with no owners could only have taken some away, so nothing is lost with it.
  if (fault)
    return { number, matches: owners.length > 0 ? guessPaths(pattern, owners) : () => false, owners: [], fault };
  const globs = toGlobs(pattern);
  // Skipping a line that GitHub obeys would let its files go without their owners.
  if (!globs.every(isUsable)) throw new TooLarge(3, "stars in one name, or 512 characters, in a CODEOWNERS pattern");
  return { number, matches: matchGlobs(globs), owners: owners.map((owner) => owner.toLowerCase()), fault: null };
}

function faultOf(pattern: string, owners: string[]): LineFault | null {
  const quote = (word: string): string => word.slice(0, MAX_QUOTED).toWellFormed();
  if (pattern.includes("\uFFFD")) return { why: "encoding" };
  if (/^!|^\\#|(?<!\\)\[.*\]/.test(pattern)) return { why: "pattern", text: quote(pattern) };
  const malformed = owners.find((owner) => !OWNER.test(owner));
  return malformed === undefined ? null : { why: "owner", text: quote(malformed) };
}

/** The words before the first owner may be several patterns, or one with blanks in it. What cannot be told matches. */
function guessPaths(pattern: string, rest: string[]): Matcher {
  const firstOwner = rest.findIndex((word) => word.includes("@"));
  const words = [pattern, ...rest.slice(0, Math.max(firstOwner, 0))];
  if (words.length > MAX_READINGS) return () => true;
  const globs = [...new Set([...words, words.join(" ")])]
    .map((reading) => reading.replace(/^["'!]|["',]$/g, "").replaceAll("\uFFFD", "?"))
    .flatMap(toGlobs);
  return globs.every(isUsable) ? matchGlobs(globs) : () => true;
}

function isUsable(glob: string): boolean {
  return globProblem(glob) === null;
}

function toGlobs(pattern: string): string[] {
  const body = pattern
    .replace(/^\/|\/$/g, "")
    .replaceAll("\\ ", " ")
    .replace(/(?<!\\)[{}]/g, "\\$&");
  const anchored = pattern.startsWith("/") || body.includes("/");
  const glob = anchored ? `/${body}` : `**/${body}`;
  if (body === "") return [];
  // A closing slash asks for a folder, so two stars before it stand for at least one.
  if (pattern.endsWith("/")) return [`${glob.replace(/\/\*\*$/, "/*")}/**`];
  // `docs/*` owns the files in `docs`, and not those further down.
  return anchored && /(^|\/)\*$/.test(body) ? [glob] : [glob, `${glob}/**`];
}
