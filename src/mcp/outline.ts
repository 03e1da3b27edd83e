import { UserError } from "../core/errors.ts";

/** A JSON value that has been checked but not built. `members` holds an object's, for the outermost two levels. */
export interface Outline {
  bytes: Buffer;
  members: Map<string, Outline>;
}

type Members = Outline["members"];

export const MAX_NESTING = 1000;
const LEVELS = 2;
const MAX_MEMBERS = 1000;

const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const BACKSLASH = 0x5c;
const OPEN_LIST = 0x5b;
const CLOSE_LIST = 0x5d;
const OPEN = 0x7b;
const CLOSE = 0x7d;
const oneOf = (pattern: RegExp): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(pattern.test(String.fromCharCode(byte))));
const PLAIN = oneOf(/[ !#-[\]-\xff]/);
const DIGIT = oneOf(/\d/);
const HEX = oneOf(/[\da-f]/i);
const ESCAPED = oneOf(/["\\/bfnrt]/);

/**
 * Checks a line of JSON in one pass. `JSON.parse` would hide a repeated key, of which a server may read the other, and
 * takes as long over large arguments as the server does.
 */
export function outline(line: Buffer): Outline {
  const members = new Map<string, Outline>();
  const end = skipValue(line, skipBlanks(line, 0), 0, members);
  // One read past the end would make V8 compile every later read more slowly.
  if (end < line.length && skipBlanks(line, end) < line.length) throw notJson(end);
  return { bytes: line, members };
}

export function built(value: Outline | undefined): unknown {
  return value && JSON.parse(value.bytes.toString());
}

function skipValue(line: Buffer, start: number, depth: number, members?: Members): number {
  const first = line[start];
  if (first === QUOTE) return skipString(line, start);
  if (first === 0x74) return skipWord(line, start, "true");
  if (first === 0x66) return skipWord(line, start, "false");
  if (first === 0x6e) return skipWord(line, start, "null");
  if (first !== OPEN && first !== OPEN_LIST) return skipNumber(line, start);
  if (depth >= MAX_NESTING) throw new UserError(`The message is nested more than ${MAX_NESTING} deep.`);
  const last = first === OPEN ? CLOSE : CLOSE_LIST;
  let at = skipBlanks(line, start + 1);
  if (line[at] === last) return at + 1;
  for (;;) {
    at = skipBlanks(line, first === OPEN ? skipMember(line, at, depth + 1, members) : skipValue(line, at, depth + 1));
    if (line[at] === last) return at + 1;
    if (line[at] !== COMMA) throw notJson(at);
    at = skipBlanks(line, at + 1);
  }
}

function skipMember(line: Buffer, start: number, depth: number, members?: Members): number {
  if (line[start] !== QUOTE) throw notJson(start);
  const keyEnd = skipString(line, start);
  const colon = skipBlanks(line, keyEnd);
  if (line[colon] !== COLON) throw notJson(colon);
  const value = skipBlanks(line, colon + 1);
  return members ? keepMember(line, start, keyEnd, value, depth, members) : skipValue(line, value, depth);
}

function keepMember(
  line: Buffer,
  start: number,
  keyEnd: number,
  value: number,
  depth: number,
  members: Members,
): number {
  const key: string = JSON.parse(line.toString("utf8", start, keyEnd));
  if (members.has(key)) throw new UserError(`The key at byte ${start} is given twice. Keep one.`);
  if (members.size >= MAX_MEMBERS) throw new UserError(`The message has more than ${MAX_MEMBERS} parameters.`);
  const inner = new Map<string, Outline>();
  const end = skipValue(line, value, depth, depth < LEVELS ? inner : undefined);
  members.set(key, { bytes: line.subarray(value, end), members: inner });
  return end;
}

function skipString(line: Buffer, start: number): number {
  for (let at = start + 1, { length } = line; at < length; at++) {
    const byte = line[at] as number;
    if (PLAIN[byte] === 1) continue;
    if (byte === QUOTE) return at + 1;
    if (byte !== BACKSLASH) throw notJson(at);
    at++;
    if (ESCAPED[line[at] ?? 0] === 1) continue;
    if (line[at] !== 0x75) throw notJson(at);
    for (let digits = 0; digits < 4; digits++) if (HEX[line[++at] ?? 0] !== 1) throw notJson(at);
  }
  throw notJson(start);
}

function skipWord(line: Buffer, start: number, word: string): number {
  for (let at = 1; at < word.length; at++) if (line[start + at] !== word.charCodeAt(at)) throw notJson(start);
  return start + word.length;
}

/** The bytes are, in order: - 0 . e E + - */
function skipNumber(line: Buffer, start: number): number {
  let at = line[start] === 0x2d ? start + 1 : start;
  at = line[at] === 0x30 ? at + 1 : skipDigits(line, at);
  if (line[at] === 0x2e) at = skipDigits(line, at + 1);
  if (line[at] !== 0x65 && line[at] !== 0x45) return at;
  return skipDigits(line, line[at + 1] === 0x2b || line[at + 1] === 0x2d ? at + 2 : at + 1);
}

function skipDigits(line: Buffer, start: number): number {
  let at = start;
  while (DIGIT[line[at] ?? 0] === 1) at++;
  if (at === start) throw notJson(start);
  return at;
}

/** A carriage return is no blank here: some servers end a line at one, and would take what follows for a message. */
function skipBlanks(line: Buffer, start: number): number {
  let at = start;
  while (line[at] === 0x20 || line[at] === 0x09) at++;
  return at;
}

function notJson(at: number): UserError {
  return new UserError(`The message is not one line of JSON, from byte ${at} on.`);
}
