import { globProblem, matchGlobs } from "./glob.ts";
import { TooLarge } from "./too-large.ts";

/** Where GitHub looks, in order. The first file that exists is the only one read. */
export const CODEOWNERS_PATHS = [".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS"];

/** GitHub does not load a larger file. */
export const MAX_CODEOWNERS_BYTES = 3 * 1024 * 1024;

const OWNER = /^(@[\w-]+(\/[\w.-]+|\[bot\])?|[^@\s]+@[^@\s]+)$/;

/**
 * The owners of a path as written, in lower case: those of the last line that matches. As on GitHub, patterns follow
 * gitignore without `!` and `[ ]`, letter case counts, and a line that breaks the syntax is skipped.
 */
export function parseCodeowners(text: string): (path: string) => string[] {
  const rules = text.split(/\r\n?|\n/).flatMap((line) => {
    const words = line.trim().match(/(?:\\.|[^\s\\])+/g) ?? [];
    const comment = words.findIndex((word) => word.startsWith("#"));
    const [pattern, ...owners] = comment < 0 ? words : words.slice(0, comment);
    if (!pattern || /^!|^\\#|(?<!\\)\[.*\]/.test(pattern) || !owners.every((owner) => OWNER.test(owner))) return [];
    const globs = toGlobs(pattern);
    // Skipping a line that GitHub obeys would let its files go without their owners.
    if (globs.some((glob) => globProblem(glob) !== null))
      throw new TooLarge(3, "stars in one name of a CODEOWNERS pattern");
    return [{ matches: matchGlobs(globs), owners: owners.map((owner) => owner.toLowerCase()) }];
  });
  return (path) => rules.findLast(({ matches }) => matches(path))?.owners ?? [];
}

function toGlobs(pattern: string): string[] {
  const body = pattern
    .replace(/^\/|\/$/g, "")
    .replaceAll("\\ ", " ")
    .replace(/(?<!\\)[{}]/g, "\\$&");
  const anchored = pattern.startsWith("/") || body.includes("/");
  const glob = anchored ? `/${body}` : `**/${body}`;
  if (body === "") return [];
  if (pattern.endsWith("/")) return [`${glob}/**`];
  // `docs/*` owns the files in `docs`, and not those further down.
  return anchored && /(^|\/)\*$/.test(body) ? [glob] : [glob, `${glob}/**`];
}
