import { MAX_DEPTH } from "../core/action/client-action.ts";
import { UserError } from "../core/errors.ts";

const TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.e+-]*|[{}[\]]/gi;

/** Parses JSON, and refuses what `JSON.parse` would alter: the caller's tool might read the original another way. */
export function parseExactJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    // The parser's own message quotes the text, which may hold a secret.
    const [place = ""] = / at position \d+/.exec((error as Error).message) ?? [];
    throw new UserError(`The arguments are not JSON${place}. Check their quotes and commas.`);
  }
  const objects: Set<string>[] = [];
  for (const { 0: token, 1: string, 2: colon, index } of text.matchAll(TOKEN)) {
    if (objects.length >= MAX_DEPTH)
      throw new UserError(`The arguments are nested more than ${MAX_DEPTH - 1} deep. Flatten them.`);
    if (token === "{" || token === "[") objects.push(new Set());
    else if (token === "}" || token === "]") objects.pop();
    else if (string === undefined) requireExact(token, index);
    else if (colon) {
      const key = JSON.parse(string);
      const shown = /^[a-z_]{1,20}$/i.test(key) ? string : `at position ${index}`;
      if (objects.at(-1)?.has(key)) throw new UserError(`The arguments have the key ${shown} twice. Keep one.`);
      objects.at(-1)?.add(key);
    }
  }
  return value;
}

function requireExact(literal: string, index: number): void {
  const number = Number(literal);
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER || significantDigits(String(number)) !== significantDigits(literal)) {
    throw new UserError(`JSON cannot hold the number at position ${index} exactly. Write it as a string.`);
  }
}

function significantDigits(literal: string): string {
  return literal.replace(/e.*|\D/gi, "").replace(/^0+|(?<!0)0+$/g, "");
}
