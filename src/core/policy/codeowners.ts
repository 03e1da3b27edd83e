import { TooLarge } from "../errors.ts";
import type { Inability, LineFault, OwnersFault, Requirement } from "./approver.ts";
import { globProblem, type Matcher, matchGlobs } from "./glob.ts";
import type { Policy } from "./policy.ts";

/** Where GitHub looks, in order. The first file that exists is the only one read. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

/** GitHub does not load a larger file. */
export const MAX_CODEOWNERS_BYTES = 3 * 1024 * 1024;

export const MAX_OWNERS = 200;
const MAX_FAULTS = 10;
const OWNER = /^(@[\w-]+(\/(?!\.+$)[\w.-]+|\[bot\])?|[^@\s]+@[^@\s]+)$/;
const MAX_QUOTED = 100;
const MAX_READINGS = 8;

/** A user, or a team as `organization/slug`, and what GitHub says of them. */
export interface Owner {
  name: string;
  /** A user's account. */
  id?: number;
  unable?: Inability;
}

/** Those who own some path together. */
export interface OwnerSet {
  /** The first of their paths, and the line that gives it to them. */
  path: string;
  line: number | null;
  /** Users first. */
  names: string[];
  /** What the file alone shows to be wrong. */
  faults: OwnersFault[];
}

export function usesOwners({ approvers, risk }: Policy): boolean {
  return approvers.codeowners || risk.some((rule) => rule.approvers?.codeowners);
}

export function isTeam(name: string): boolean {
  return name.includes("/");
}

/** The login or team that an owner is. GitHub knows the account of any other e-mail address, and tells no App. */
export function ownerName(owner: string): string | undefined {
  return /^@(.+)$|^(?:\d+\+)?([\w[\]-]+)@users\.noreply\.github\.com$/.exec(owner)?.slice(1).find(Boolean);
}

/** Each distinct set of owners among these paths, and each faulty line, once. */
export function ownerSets(paths: string[], lines: OwnerLine[]): OwnerSet[] {
  const sets = new Map<string | number, OwnerSet>();
  for (const path of paths) {
    const line = lineFor(lines, path);
    if (!line) continue;
    const owners = line.owners.toSorted();
    const key = line.fault ? line.number : owners.join();
    if (key === "" || sets.has(key)) continue;
    const names = owners.flatMap((owner) => ownerName(owner) ?? []);
    const addresses = owners.filter((owner) => !ownerName(owner));
    sets.set(key, {
      path,
      line: line.number,
      names: [...names.filter((name) => !isTeam(name)), ...names.filter(isTeam)],
      faults: line.fault ? [line.fault] : addresses.map((text) => ({ why: "address", text })),
    });
  }
  const found = [...sets.values()];
  if (new Set(found.flatMap(({ names }) => names)).size > MAX_OWNERS) throw new TooLarge(MAX_OWNERS, "code owners");
  return found;
}

/** A file that is past a limit must not shut out the pull request that mends it. Any other error is thrown again. */
export function ownerSetsOfRepair(paths: string[], error: unknown): OwnerSet[] {
  const [path] = paths;
  if (!(error instanceof TooLarge && path && paths.every((one) => CODEOWNERS_PATHS.includes(one)))) throw error;
  return [{ path, line: null, names: [], faults: [{ why: "too-large", text: error.message }] }];
}

/**
 * One approval from a set's owners. Where none of them could give it an admin stands in: GitHub would ask for nothing,
 * so that a typo unguards the files, and to insist on them would shut out even the pull request that corrects it.
 */
export function ownersRequirement({ path, line, faults }: OwnerSet, owners: Owner[]): Requirement {
  const listed = owners.filter(({ unable }) => unable !== "unknown");
  const users = listed
    .filter(({ name, unable }) => !isTeam(name) && unable !== "cannot-write")
    .map(({ id, name }) => id ?? name);
  const teams = listed.map(({ name }) => name).filter(isTeam);
  const pool = { permission: null, users, teams };
  if (owners.some(({ unable }) => !unable)) return { approvals: 1, pool, source: { kind: "owners", path } };
  const all = [...owners.flatMap(({ name, unable }) => (unable ? [{ why: unable, text: name }] : [])), ...faults];
  const standIn = { line, faults: all.slice(0, MAX_FAULTS) };
  return { approvals: 1, pool: { ...pool, permission: "admin" }, source: { kind: "owners", path, standIn } };
}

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
