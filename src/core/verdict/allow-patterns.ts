import { replaceLookAlikes } from "../look-alikes.ts";
import { ITEMS_A_STEP, type Steps } from "../steps.ts";

const MAX_PATTERNS = 20;
const MAX_BYTES = 300;

/** Patterns for an `/allow` line that cover these paths: the paths themselves if they are few, else their folders. */
export function* allowPatterns(paths: string[]): Steps<string[]> {
  for (let depth = 16; ; depth--) {
    const patterns = new Set<string>();
    let folder: string | null = null;
    for (const [at, path] of paths.entries()) {
      if (at > 0 && at % ITEMS_A_STEP === 0) yield;
      // It would give the same pattern as the path before it.
      if (folder !== null && path.startsWith(folder)) continue;
      const names = path.split("/", depth + 1);
      folder = names.length > depth ? [...names.slice(0, depth), ""].join("/") : null;
      if (patterns.add(patternFor(names, depth)).size > MAX_PATTERNS) break;
    }
    if (patterns.size <= MAX_PATTERNS) return [...patterns];
  }
}

/** At depth 0 this is `**`, so the search above ends. */
function patternFor(names: string[], depth: number): string {
  const whole = names.length <= depth;
  const pattern = [...names.slice(0, depth).map(literal), ...(whole ? [] : ["**"])].join("/");
  return Buffer.byteLength(pattern) <= MAX_BYTES ? pattern : patternFor(names, Math.min(depth, names.length) - 1);
}

/** The line is pasted into a comment, so whatever could mention someone, hide or disguise text, or end a pattern becomes `?`. */
function literal(name: string): string {
  const any = (found: string): string => "?".repeat(found.length);
  return replaceLookAlikes(name, any)
    .replace(/[^\p{L}\p{N}._+=()[\]-]|\p{Default_Ignorable_Code_Point}/gu, any)
    .replace(/[[\]]/g, "\\$&");
}
