import { closest } from "fastest-levenshtein";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";

export interface Problem {
  line: number;
  column: number;
  message: string;
}

/** A YAML text as a value of the schema, or each mistake with its place. An empty text is an empty mapping. */
export function parseYaml<T>(text: string, schema: z.ZodType<T>): { value: T } | { problems: Problem[] } {
  const lineCounter = new LineCounter();
  const at = (offset: number, message: string): Problem => {
    const { line, col } = lineCounter.linePos(offset);
    return { line: Math.max(line, 1), column: Math.max(col, 1), message: message.toWellFormed() };
  };
  const document = parseDocument(text, { lineCounter, merge: true, prettyErrors: false });
  const faults = [...document.errors, ...document.warnings];
  if (faults.length > 0) return { problems: faults.map((fault) => at(fault.pos[0], fault.message)) };
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    return { problems: [at(0, (error as Error).message)] };
  }
  const parsed = schema.safeParse(value ?? {});
  if (parsed.success) return { value: parsed.data };
  return {
    problems: parsed.error.issues
      .flatMap(describe)
      .map(({ path, message }) => at(offsetOf(document, path), `${path.join(".") || "the text"}: ${message}`))
      .sort((a, b) => a.line - b.line || a.column - b.column),
  };
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  const { path, message } = issue;
  if (issue.code === "invalid_key") return [{ path, message: issue.issues[0]?.message ?? message }];
  if (issue.code !== "unrecognized_keys") return [{ path, message }];
  return issue.keys.map((key) => ({
    path: [...path, key],
    message: `unknown key; the nearest valid key is "${closest(key.toLowerCase(), message.split(","))}"`,
  }));
}

/** Where the key or item at `path` starts, or the nearest thing around it that the text spells out. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
