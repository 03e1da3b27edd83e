import { pathAt } from "../core/action/pull-request-action.ts";
import { DIRECTORY, decoding } from "../core/action/tree.ts";
import { Endings } from "../core/draft/endings.ts";
import { TooLarge } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { each } from "../core/steps.ts";
import type { TreeSource, Walk } from "./object-source.ts";
import { inTurns } from "./turns.ts";

const MAX_ENTRIES = 250_000;
const MAX_FOLDERS = 30_000;
const MAX_DEPTH = 40;
const FOLDERS_AT_ONCE = 300;

/** Those of the paths that the tree has, a folder's with a slash at its end. It reads only the folders on their way. */
export async function existingPaths(trees: TreeSource, root: Oid, paths: string[]): Promise<string[]> {
  const wanted = new Set(paths);
  const onTheWay = new Set<string>();
  for (const path of paths) for (const { index } of path.matchAll(/\//g)) onTheWay.add(path.slice(0, index));
  const found: string[] = [];
  await walk(trees, root, { depth: 0, pathsIn: () => paths }, (path, folder) => {
    if (wanted.has(path)) found.push(folder ? `${path}/` : path);
    return onTheWay.has(path);
  });
  return found;
}

/** For each name, the first few paths in the tree that end with it. It throws `TooLarge` past the limits. */
export async function pathsEndingIn(trees: TreeSource, root: Oid, names: string[]): Promise<Map<string, string[]>> {
  const endings = new Endings(names);
  await walk(trees, root, { depth: 0, pathsIn: () => [], whole: true }, (path, folder) => {
    endings.add(folder ? `${path}/` : path);
    return true;
  });
  return endings.found;
}

/** The files right inside a folder. */
export async function filesIn(trees: TreeSource, root: Oid, folder: string): Promise<string[]> {
  const found: string[] = [];
  await walk(trees, root, { depth: 0, pathsIn: () => [folder] }, (path, isFolder) => {
    if (!isFolder && path.startsWith(folder)) found.push(path);
    return folder.startsWith(`${path}/`);
  });
  return found;
}

/** Level by level. `visit` says whether to go into a folder. */
async function walk(
  trees: TreeSource,
  root: Oid,
  hint: Walk,
  visit: (path: string, folder: boolean) => boolean,
): Promise<void> {
  let [entries, folders] = [0, 0];
  let level = [{ prefix: "", oid: root }];
  for (let depth = 0; level.length > 0; depth++) {
    folders += level.length;
    if (folders > MAX_FOLDERS) throw new TooLarge(MAX_FOLDERS, "folders");
    if (depth > MAX_DEPTH) throw new TooLarge(MAX_DEPTH, "levels of folders");
    const next: typeof level = [];
    for (const some of inBatches(level, FOLDERS_AT_ONCE)) {
      const loaded = await trees.load(
        some.map(({ oid }) => oid),
        depth === 0 ? hint : undefined,
      );
      await inTurns(
        (function* () {
          for (const { prefix, oid } of some) {
            const tree = yield* decoding(loaded.get(oid) as Buffer);
            entries += tree.size;
            if (entries > MAX_ENTRIES) throw new TooLarge(MAX_ENTRIES, "files and folders");
            yield* each(tree, ([key, { mode, oid }]) => {
              const path = prefix + (/[^ -~]/.test(key) ? pathAt(key) : key);
              if (visit(path, mode === DIRECTORY) && mode === DIRECTORY) next.push({ prefix: `${path}/`, oid });
            });
            yield;
          }
        })(),
      );
    }
    level = next;
  }
}
