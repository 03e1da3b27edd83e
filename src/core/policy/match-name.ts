import { LRUCache } from "lru-cache";
import picomatch from "picomatch";
import { spend } from "./comparisons.ts";

/** One unit of a name's pattern: an escape, a bracket expression, a run of stars, or any other character. */
const UNIT = /\\.|\[[!^]?(?:\[:[a-z]+:\]|\\.|[^\\[\]])+\]|\*+|./gs;
const ASCII = 128;
/** So many characters count as one comparison. */
const CHARACTERS = 4;

/** A test of one UTF-16 code unit. */
type Unit = (code: number) => boolean;

/**
 * Matches one name against a pattern without slashes or braces. picomatch's own expression for a whole name backtracks
 * between stars, reads `(group)`, `c++` and `\d` as regular expressions, and can take V8 milliseconds to compile.
 */
export function matchName(pattern: string, nocase: boolean): (name: string) => boolean {
  if (!nocase && !/[*?[\\]/.test(pattern)) return (name) => name === pattern;
  const pieces = piecesOf(pattern, nocase);
  // Folders are really named `[id]`, so brackets also stand for themselves.
  const escaped = pattern.replace(/\\.|(\[)/gs, (found, bare) => (bare ? "\\[" : found));
  const literal = escaped === pattern ? null : piecesOf(escaped, nocase);
  return (name) => fits(pieces, name) || (literal !== null && fits(literal, name));
}

/** What stands before, between and after the stars. */
function piecesOf(pattern: string, nocase: boolean): Unit[][] {
  const pieces: Unit[][] = [[]];
  for (const unit of pattern.match(UNIT) ?? []) {
    if (unit.startsWith("*")) pieces.push([]);
    else pieces.at(-1)?.push((nocase ? LOOSE : EXACT).memo(unit));
  }
  return pieces;
}

/** Each piece between two stars takes its first fit, which is never retried. */
function fits(pieces: Unit[][], name: string): boolean {
  const first = pieces[0] as Unit[];
  if (pieces.length === 1) return name.length === first.length && fitsAt(first, name, 0);
  const last = pieces[pieces.length - 1] as Unit[];
  const end = name.length - last.length;
  let at = first.length;
  if (at > end || !fitsAt(first, name, 0) || !fitsAt(last, name, end)) return false;
  for (let index = 1; index < pieces.length - 1; index++) {
    const piece = pieces[index] as Unit[];
    while (at + piece.length <= end && !fitsAt(piece, name, at)) at++;
    at += piece.length;
  }
  return at <= end;
}

function fitsAt(piece: Unit[], name: string, start: number): boolean {
  let count = 0;
  while (piece[count]?.(name.charCodeAt(start + count))) count++;
  spend((count + 1) / CHARACTERS);
  return count === piece.length;
}

function units(nocase: boolean): LRUCache<string, Unit> {
  const memoMethod = (unit: string): Unit => {
    if (!nocase && unit !== "?" && unit.length <= 2) {
      const own = unit.charCodeAt(unit.length - 1);
      return (code) => code === own;
    }
    const expression = new RegExp(`^(?:${sourceOf(unit)})$`, nocase ? "si" : "s");
    const test: Unit = (code) => expression.test(String.fromCharCode(code));
    const answers = Uint8Array.from({ length: ASCII }, (_, code) => Number(test(code)));
    return (code) => (code < ASCII ? answers[code] === 1 : test(code));
  };
  return new LRUCache({ max: 1000, memoMethod });
}

const EXACT = units(false);
const LOOSE = units(true);

function sourceOf(unit: string): string {
  if (unit === "?") return ".";
  if (unit.length > 2) return picomatch.makeRe(unit, { posix: true, literalBrackets: false, contains: true }).source;
  return unit.slice(-1).replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
}
