import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import type { Steps } from "./steps.ts";

/** A shorter text is parsed about as fast as it is looked up. */
const SHORT = 1024;
const MAX_CHARACTERS = 8 * 1024 * 1024;
const ENTRY = 200;

const results = new LRUCache<string, string>({
  maxSize: MAX_CHARACTERS,
  sizeCalculation: ({ length }) => length + ENTRY,
});
let parsers = 0;

type Text = string | Uint8Array;
type Parser<T, A extends unknown[], R> = (text: T, ...rest: A) => R;

/** The same parser, which remembers its results, as JSON, by the hash of its arguments. */
export function parsedOnce<T extends Text, A extends unknown[], R>(parse: Parser<T, A, R>): Parser<T, A, R> {
  const parser = parsers++;
  return (text, ...rest) => {
    const { known, keep } = recall<R>(text, [parser, rest]);
    return known === undefined ? keep(parse(text, ...rest)) : known;
  };
}

export function parsedOnceInSteps<T extends Text, R>(parse: Parser<T, [], Steps<R>>): Parser<T, [], Steps<R>> {
  const parser = parsers++;
  return function* (text) {
    const { known, keep } = recall<R>(text, [parser]);
    return known === undefined ? keep(yield* parse(text)) : known;
  };
}

function recall<R>(text: Text, how: unknown[]): { known?: R; keep(result: R): R } {
  if (text.length < SHORT) return { keep: (result) => result };
  // UTF-8 would give every lone surrogate the same bytes.
  const bytes = typeof text === "string" ? Buffer.from(text, "utf16le") : text;
  const key = createHash("sha256").update(JSON.stringify(how)).update(bytes).digest("base64");
  const json = results.get(key);
  return {
    known: json && JSON.parse(json),
    keep(result) {
      results.set(key, JSON.stringify(result));
      return result;
    },
  };
}
