import { LRUCache } from "lru-cache";
import { replaceLookAlikes } from "../look-alikes.ts";
import { findEach, type Steps } from "../steps.ts";

const MAX_PATTERNS = 20;
const MAX_BYTES = 300;

/** Patterns for an `/allow` line that cover these paths: the paths themselves if they are few, else their folders. */
export function* allowPatterns(paths: string[]): Steps<string[]> {
  // The search meets the same names at every depth.
  const literals = new LRUCache<string, string>({ max: 1000, memoMethod: literal });
  for (let depth = 16; ; depth--) {
    const patterns = new Set<string>();
    let folder: string | null = null;
    yield* findEach(paths, (path) => {
      // It would give the same pattern as the path before it.
      if (folder !== null && path.startsWith(folder)) return false;
      const names = path.split("/", depth + 1);
      folder = names.length > depth ? [...names.slice(0, depth), ""].join("/") : null;
      const spelled = names.map((name) => literals.memo(name));
      return patterns.add(patternFor(spelled, depth)).size > MAX_PATTERNS;
    });
    if (patterns.size <= MAX_PATTERNS) return [...patterns];
  }
}

/** At depth 0 this is `**`, so the search above ends. */
function patternFor(names: string[], depth: number): string {
  const whole = names.length <= depth;
  const pattern = [...names.slice(0, depth), ...(whole ? [] : ["**"])].join("/");
  return Buffer.byteLength(pattern) <= MAX_BYTES ? pattern : patternFor(names, Math.min(depth, names.length) - 1);
}

/** The line is pasted into a comment, so whatever could mention someone, hide or disguise text, or end a pattern becomes `?`. */
function literal(name: string): string {
  const any = (found: string): string => "?".repeat(found.length);
  return replaceLookAlikes(name, any)
    .replace(/[^\p{L}\p{N}._+=()[\]-]|\p{Default_Ignorable_Code_Point}/gu, any)
    .replace(/[[\]]/g, "\\$&");
}
