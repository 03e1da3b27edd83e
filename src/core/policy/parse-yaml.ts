import { closest } from "fastest-levenshtein";
import * as yaml from "yaml";
import type { z } from "zod";
import type { Steps } from "../steps.ts";
import type { Problem } from "./problem.ts";

const MAX_TOKENS = 40_000;
/** The parser recurses, and Node can crash where its stack runs out. */
const MAX_DEPTH = 50;
const TOKENS_A_STEP = 1000;
const MAX_ALIASES = 500;
const MAX_VALUES = 10_000;
const MAX_PROBLEMS = 100;
const MAX_QUOTED = 100;

const QUOTE = "put a pattern that starts with * or ! in quotes";
const SYNTAX: Partial<Record<yaml.YAMLError["code"], string>> = {
  MULTIPLE_DOCS: "a second YAML document starts here; keep to one",
  NON_STRING_KEY: "a key must be plain text; put a pattern that starts with { in quotes",
  TAG_RESOLVE_FAILED: `unknown tag; ${QUOTE}`,
};
const TYPES: Record<string, string> = {
  array: "a list, such as [a, b]",
  object: "keys with values",
  record: "keys with values",
  boolean: "true or false",
  number: "a whole number",
  int: "a whole number",
  string: "text",
};

/** The pairs of each mapping, by key. */
type Pairs = Map<unknown, Map<string, yaml.Pair>>;

interface Fault {
  offset: number;
  message: string;
}

/** A YAML text as a value of the schema, or each mistake with its place. An empty text is an empty mapping. */
export function* parseYaml<T>(text: string, schema: z.ZodType<T>): Steps<{ value: T } | { problems: Problem[] }> {
  const lineCounter = new yaml.LineCounter();
  // YAML counts a lone CR as a line break and the parser does not, so one comment could swallow the whole text.
  const read = yield* readValue(text.replace(/\r\n?/g, "\n"), schema, lineCounter);
  if (!Array.isArray(read)) return read;
  const faults = read.sort((a, b) => a.offset - b.offset);
  const next = faults[MAX_PROBLEMS];
  if (next)
    faults.splice(MAX_PROBLEMS, faults.length, { ...next, message: `and ${faults.length - MAX_PROBLEMS} more` });
  const problems = faults.map(({ offset, message }) => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1), message: message.toWellFormed() };
  });
  return { problems };
}

function* readValue<T>(
  text: string,
  schema: z.ZodType<T>,
  lineCounter: yaml.LineCounter,
): Steps<{ value: T } | Fault[]> {
  const whole = (message: string): Fault[] => [{ offset: 0, message }];
  const document = yield* parseDocument(text, lineCounter);
  if (typeof document === "string") return whole(document);
  yield;
  const syntax = [...document.errors, ...document.warnings].map(({ code, pos, message }) => ({
    offset: pos[0],
    message: SYNTAX[code] ?? shorten(message),
  }));
  if (document.errors.length > 0) return [...pastedFaults(text), ...syntax];
  const { keys, aliases, pairs } = inspect(document);
  if (syntax.length + aliases.length > 0) return [...syntax, ...aliases, ...keys];
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    return whole(shorten((error as Error).message));
  }
  if (hasTooManyValues(value))
    return whole(`the text has more than ${MAX_VALUES} values, counting what its aliases repeat`);
  yield;
  const parsed = schema.safeParse(value ?? {}, { error: plainMessage });
  if (parsed.success && keys.length === 0) return { value: parsed.data };
  const invalid = (parsed.error?.issues ?? []).flatMap(describe).map(({ path, message }) => ({
    offset: offsetOf(document, pairs, path),
    message: `${shorten(path.join(".")) || "the text"}: ${message}`,
  }));
  return [...keys, ...invalid];
}

/** What text copied from a page brings along, and the parser's messages do not name. */
function pastedFaults(text: string): Fault[] {
  return [...text.matchAll(/^```|(?<=^|[ :-])\u00A0/gm)].map(({ 0: found, index }) => ({
    offset: index,
    message: found === "```" ? "remove this Markdown fence" : "this is a no-break space; type a plain one",
  }));
}

/** As `yaml.parseDocument`, but it stops at a limit and names it. */
function* parseDocument(text: string, lineCounter: yaml.LineCounter): Steps<yaml.Document | string> {
  const parser = new yaml.Parser(lineCounter.addNewLine);
  const tokens: yaml.CST.Token[] = [];
  let count = 0;
  lineCounter.addNewLine(0);
  for (const lexeme of new yaml.Lexer().lex(text)) {
    if (++count > MAX_TOKENS) return `the text has more than ${MAX_TOKENS} YAML tokens`;
    if (parser.stack.length > MAX_DEPTH) return `the text is nested more than ${MAX_DEPTH} deep`;
    tokens.push(...parser.next(lexeme));
    if (count % TOKENS_A_STEP === 0) yield;
  }
  // The parser's own search for repeated keys is quadratic.
  const composer = new yaml.Composer({ schema: "core", merge: true, stringKeys: true, uniqueKeys: false });
  const { stackTraceLimit } = Error;
  // Each mistake is an `Error`, and most of its cost is its stack.
  Error.stackTraceLimit = 0;
  try {
    const [document, second] = composer.compose([...tokens, ...parser.end()], true, text.length);
    if (second) document?.errors.push(new yaml.YAMLParseError([second.range[0], second.range[1]], "MULTIPLE_DOCS", ""));
    return document as yaml.Document;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

/** Aliases share their value, so a short text can stand for a huge or endless one. */
function hasTooManyValues(root: unknown): boolean {
  const values = [root];
  for (const value of values) {
    if (typeof value === "object" && value !== null && values.push(...Object.values(value)) > MAX_VALUES) return true;
  }
  return false;
}

/** Keys that would be dropped without a word, and aliases that cannot be followed. */
function inspect(document: yaml.Document): { keys: Fault[]; aliases: Fault[]; pairs: Pairs } {
  const pairs: Pairs = new Map();
  const keys: Fault[] = [];
  const aliases: Fault[] = [];
  const anchors = new Set<string | undefined>();
  let used = 0;
  yaml.visit(document, {
    Alias(_, { source, range }) {
      // The parser searches the whole text for each alias.
      if (++used === MAX_ALIASES + 1)
        aliases.push({ offset: range?.[0] ?? 0, message: `there are more than ${MAX_ALIASES} aliases` });
      if (!anchors.has(source)) aliases.push({ offset: range?.[0] ?? 0, message: `unknown alias; ${QUOTE}` });
    },
    Value(_, node) {
      anchors.add(node.anchor);
      if (!yaml.isMap(node)) return;
      const seen = new Map<string, yaml.Pair>();
      pairs.set(node, seen);
      for (const pair of node.items) {
        const key = yaml.isScalar(pair.key) ? pair.key : null;
        const name = key ? String(key.value) : "";
        const fault = name === "__proto__" ? "is reserved" : seen.has(name) && "is given twice";
        if (fault) keys.push({ offset: (key ?? node).range?.[0] ?? 0, message: `the key "${shorten(name)}" ${fault}` });
        seen.set(name, pair);
      }
    },
  });
  return { keys, aliases, pairs };
}

function plainMessage(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "invalid_type" || issue.code === "invalid_value") {
    const expected = issue.code === "invalid_type" ? TYPES[issue.expected] : `one of ${issue.values.join(", ")}`;
    return `${issue.input === undefined ? "missing; " : issue.input === null ? "empty; " : ""}expected ${expected}`;
  }
  const unit = issue.origin === "array" ? " items" : issue.origin === "string" ? " characters" : "";
  if (issue.code === "too_small") return `expected at least ${issue.minimum}${unit}`;
  return issue.code === "too_big" ? `expected at most ${issue.maximum}${unit}` : undefined;
}

function shorten(text: string): string {
  return text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED)}…` : text;
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  const { path, message } = issue;
  if (issue.code === "invalid_key") return [{ path, message: issue.issues[0]?.message ?? message }];
  if (issue.code !== "unrecognized_keys") return [{ path, message }];
  return issue.keys.map((key) => ({
    path: [...path, key],
    message: `unknown key; the nearest valid key is "${closest(shorten(key).toLowerCase(), message.split(","))}"`,
  }));
}

/** Where the key or item at `path` starts, or the nearest thing around it that the text spells out. */
function offsetOf(document: yaml.Document, pairs: Pairs, path: PropertyKey[]): number {
  let offset = 0;
  let node: unknown = document.contents;
  for (const step of path) {
    const pair = pairs.get(node)?.get(String(step));
    node = yaml.isSeq(node) ? node.items[Number(step)] : pair?.value;
    const start = pair?.key ?? node;
    if (yaml.isNode(start)) offset = start.range?.[0] ?? offset;
  }
  return offset;
}
