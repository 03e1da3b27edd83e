import { isUtf8 } from "node:buffer";
import { type Document, isMap, isNode, isScalar, LineCounter, parseDocument } from "yaml";
import type { z } from "zod";
import { type Policy, policySchema } from "./policy.ts";

export const MAX_POLICY_BYTES = 128 * 1024;

export interface Problem {
  line: number;
  column: number;
  message: string;
}

export type ParsedPolicy = { policy: Policy } | { problems: Problem[] };

export function wholeFileProblem(message: string): { problems: Problem[] } {
  return { problems: [{ line: 1, column: 1, message }] };
}

export const POLICY_TOO_LARGE = wholeFileProblem(`the file is larger than ${MAX_POLICY_BYTES / 1024} KiB`);

export function parsePolicy(bytes: Uint8Array): ParsedPolicy {
  if (bytes.length > MAX_POLICY_BYTES) return POLICY_TOO_LARGE;
  if (!isUtf8(bytes)) return wholeFileProblem("the file is not UTF-8 text; save it as UTF-8");
  const lineCounter = new LineCounter();
  const at = (offset: number, message: string): Problem => {
    const { line, col } = lineCounter.linePos(offset);
    return { line, column: col, message };
  };
  const document = parseDocument(new TextDecoder().decode(bytes), { lineCounter, merge: true, prettyErrors: false });
  const faults = [...document.errors, ...document.warnings];
  if (faults.length > 0) return { problems: faults.map((fault) => at(fault.pos[0], fault.message)) };
  let value: unknown;
  try {
    value = document.toJS();
  } catch (error) {
    return wholeFileProblem((error as Error).message);
  }
  const parsed = policySchema.safeParse(value ?? {});
  if (parsed.success) return { policy: parsed.data };
  return {
    problems: parsed.error.issues
      .flatMap(describe)
      .map(({ path, message }) => at(offsetOf(document, path), message))
      .sort((a, b) => a.line - b.line || a.column - b.column),
  };
}

function describe(issue: z.core.$ZodIssue): { path: PropertyKey[]; message: string }[] {
  const named = (path: PropertyKey[], message: string) => ({
    path,
    message: `${path.join(".") || "the file"}: ${message}`,
  });
  if (issue.code === "unrecognized_keys") return issue.keys.map((key) => named([...issue.path, key], "unknown key"));
  return [
    named(issue.path, issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message),
  ];
}

/** Where the key or item at `path` starts, or the nearest thing around it that the file spells out. */
function offsetOf(document: Document, path: PropertyKey[]): number {
  if (path.length === 0) return 0;
  const parent = document.getIn(path.slice(0, -1), true);
  const node = isMap(parent)
    ? parent.items.find(({ key }) => isScalar(key) && String(key.value) === path.at(-1))?.key
    : document.getIn(path, true);
  return (isNode(node) ? node.range?.[0] : undefined) ?? offsetOf(document, path.slice(0, -1));
}
