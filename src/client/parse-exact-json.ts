import { UserError } from "../core/user-error.ts";

const TOKEN = /("(?:[^"\\]|\\.)*")(\s*:)?|-?\d[\d.e+-]*|[{}]/gi;

/** Parses JSON, and refuses what `JSON.parse` would alter: the caller's tool might read the original another way. */
export function parseExactJson(text: string): unknown {
  let value: unknown;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw new UserError(`The arguments are not JSON: ${(error as Error).message}`);
  }
  const objects: Set<string>[] = [];
  for (const [token, string, colon] of text.matchAll(TOKEN)) {
    if (token === "{") objects.push(new Set());
    else if (token === "}") objects.pop();
    else if (string === undefined) requireExact(token);
    else if (colon) {
      const key = JSON.parse(string);
      if (objects.at(-1)?.has(key)) throw new UserError(`The arguments have the key ${string} twice. Keep one.`);
      objects.at(-1)?.add(key);
    }
  }
  return value;
}

function requireExact(literal: string): void {
  const number = Number(literal);
  if (Math.abs(number) > Number.MAX_SAFE_INTEGER || significantDigits(String(number)) !== significantDigits(literal)) {
    throw new UserError(`JSON cannot hold the number ${literal} exactly. Write it as a string.`);
  }
}

function significantDigits(literal: string): string {
  return literal.replace(/e.*|\D/gi, "").replace(/^0+|0+$/g, "");
}
