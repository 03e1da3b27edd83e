import { createHash } from "node:crypto";

const INVISIBLE = /\p{Default_Ignorable_Code_Point}/gu;

/**
 * A path as the most forgiving file system reads it: without letter case, invisible characters, or dots and spaces at
 * the end of a name, and with backslashes as separators. Whatever restricts a path is matched against this too.
 */
export function foldPath(path: string): string {
  const plain = /^[ -~]*$/.test(path) ? path : path.normalize("NFKC").replace(INVISIBLE, "").toUpperCase();
  return plain
    .toLowerCase()
    .replaceAll("\\", "/")
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, "");
}

/** GitHub may cut a longer list of a commit's files short, so all such commits have one shape. */
const MANY_PATHS = 300;

/** A path as a patch id sees it, without white space, and without the bytes that a webhook may spell otherwise. */
export function loosePath(path: string): string {
  return path.replace(/[^!-~]/g, "");
}

/** Which paths a commit changes, as a short hash. Commits of different shapes cannot have the same patch id. */
export function commitShape(paths: string[]): string {
  if (paths.length >= MANY_PATHS) return "many";
  return createHash("sha256").update(paths.map(loosePath).sort().join("\n")).digest("base64url").slice(0, 12);
}
