import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { inTurns } from "../../changes/turns.ts";
import { GitHubError, TooLarge } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import type { OwnerSet } from "../../core/policy/codeowners.ts";
import { CODEOWNERS_PATHS, MAX_CODEOWNERS_BYTES, ownerSets, ownerSetsOfRepair } from "../../core/policy/codeowners.ts";
import { MAX_NAMES, type OwnersFile, parseOwners } from "../../core/policy/owners-file.ts";
import { each, type Steps } from "../../core/steps.ts";
import type { GitHubPort } from "../ports.ts";

/** About so many bytes of text take as much memory as a name. */
const BYTES_A_NAME = 100;

/** By the id of its blob, so that neither is ever stale. */
const files = new LRUCache<Oid, OwnersFile | TooLarge>({ maxSize: 1.5 * MAX_NAMES });
/** By a hash of that id and the paths. */
const results = new LRUCache<string, OwnerSet[] | TooLarge>({
  maxSize: 4 * 1024 * 1024,
  sizeCalculation: (result) => JSON.stringify(result).length + 200,
});

/** The sets of code owners among these paths, by the CODEOWNERS file at a branch's tip. */
export async function readOwnerSets(github: GitHubPort, tip: Oid, paths: string[]): Promise<OwnerSet[]> {
  try {
    const file = await readOwnersFile(github, tip);
    if (!file) return [];
    const hash = createHash("sha256").update(file.id);
    await inTurns(each(paths, (path) => hash.update(JSON.stringify(path))));
    const key = hash.digest("base64");
    const sets = results.get(key) ?? (await orLimit(ownerSets(paths, file)));
    results.set(key, sets);
    if (sets instanceof TooLarge) throw sets;
    return sets;
  } catch (error) {
    return ownerSetsOfRepair(paths, error);
  }
}

/** The CODEOWNERS file that counts at a commit, if it has one. */
export async function readOwnersFile(
  github: GitHubPort,
  commit: Oid,
): Promise<(OwnersFile & { path: string; id: Oid }) | null> {
  const ids = await github.readObjectIds(CODEOWNERS_PATHS.map((path) => `${commit}:${path}`));
  for (const [index, path] of CODEOWNERS_PATHS.entries()) {
    const id = ids[index];
    if (!id) continue;
    const file = files.get(id) ?? (await download(github, id));
    if (file instanceof TooLarge) throw file;
    if (file) return { path, id, ...file };
  }
  return null;
}

/** Null for a folder. */
async function download(github: GitHubPort, id: Oid): Promise<OwnersFile | TooLarge | null> {
  const blob = await github.readBlob(id, MAX_CODEOWNERS_BYTES);
  if (blob === "not-a-file") return null;
  if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as CODEOWNERS`);
  const file =
    blob === "too-large" ? new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS") : await orLimit(parseOwners(blob));
  const size = file instanceof TooLarge ? 0 : file.names + file.lines.length;
  files.set(id, file, { size: size + Math.ceil((blob.length + 1) / BYTES_A_NAME) });
  return file;
}

function orLimit<T>(steps: Steps<T>): Promise<T | TooLarge> {
  return inTurns(steps).catch((error: unknown) => {
    if (error instanceof TooLarge) return error;
    throw error;
  });
}
