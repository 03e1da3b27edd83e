import { isUtf8 } from "node:buffer";
import {
  type Entry,
  keyOf,
  MAX_CHANGES,
  type RawChange,
  sameEdit,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import { DIRECTORY, decoding, type Tree, withoutCommonEnds } from "../core/action/tree.ts";
import { TooLarge } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { groupBy, inBatches } from "../core/lists.ts";
import { each, type Steps } from "../core/steps.ts";
import type { CommitRange, ObjectSource, TreePair, Walk } from "./object-source.ts";
import { breathe, everyStep, inTurns } from "./turns.ts";

const MAX_DIRECTORIES = 2 * MAX_CHANGES;
const MAX_DEPTH = 2048;
const MAX_PATH_BYTES = 64 * 1024 * 1024;
const MANY_CHANGES = 10_000;
const CHUNK = 1000;
const MAX_FORESEEN = 32;

export interface TreeDifference {
  changes: RawChange[];
  /** Directories that the first tree has and the second lacks, as path keys that end in a slash. */
  removedDirectories: string[];
}

/** Changes by their keys. */
export type ChangesAt = Map<string, RawChange>;

/** Changes that are in memory already, so that a diff which finds one of them need not hold it a second time. */
export type Known = Pick<ChangesAt, "get">;

type HasTrees = Pick<ObjectSource, "trees" | "makeRoom">;

interface Visit {
  into: TreeDifference;
  prefix: string;
  before: Oid | null;
  after: Oid | null;
  /** Everything in it is wanted. */
  whole: boolean;
}

/**
 * The difference within each pair of trees; with `only`, at those path keys alone, where one that ends in a slash
 * stands for all that is in a folder. All pairs go down one level at a time, so they share their requests.
 */
export async function diffTrees(
  objects: HasTrees,
  pairs: TreePair[],
  only?: Set<string>,
  known?: Known,
): Promise<TreeDifference[]> {
  const onTheWay = await inTurns(foldersHolding(only ?? []));
  const isDue = everyStep();
  const roots = pairs.map(
    ([before, after]): Visit => ({
      into: { changes: [], removedDirectories: [] },
      prefix: "",
      before,
      after,
      whole: !only,
    }),
  );
  const spent = { changes: 0, directories: 0, bytes: 0 };
  const spend = (what: "changes" | "directories", path: string): void => {
    spent[what] += 1;
    spent.bytes += path.length;
    if (spent.changes > MAX_CHANGES) throw new TooLarge(MAX_CHANGES, "changed files");
    if (spent.directories > MAX_DIRECTORIES) throw new TooLarge(MAX_DIRECTORIES, "changed files and folders");
    if (spent.bytes > MAX_PATH_BYTES) throw new TooLarge(MAX_PATH_BYTES, "bytes of changed paths");
  };
  let level = roots.filter(({ before, after }) => before !== after);
  for (let depth = 0; level.length > 0; depth++) {
    if (depth > MAX_DEPTH) throw new TooLarge(MAX_DEPTH, "nested folders");
    const next: Visit[] = [];
    for (const visits of inBatches(level, CHUNK)) {
      const needed = visits.flatMap(({ before, after }) => [before, after]).filter((id) => id !== null);
      const loaded = await objects.trees.load(needed, walkOf(visits, depth, onTheWay));
      const open = (id: Oid | null): Buffer => (id === null ? Buffer.alloc(0) : (loaded.get(id) as Buffer));
      for (const { into, prefix, whole, ...ids } of visits) {
        const [first, second] = withoutCommonEnds(open(ids.before), open(ids.after));
        const differing = differingEntries(await inTurns(decoding(first)), await inTurns(decoding(second)));
        for (const [name, was, now] of differing) {
          if (isDue()) await breathe();
          // With `+` V8 would keep the two parts as well as the whole.
          const path = [prefix, name].join("");
          const [before, after] = [asFile(was), asFile(now)];
          if (!sameEntry(before, after) && (whole || only?.has(path))) {
            spend("changes", path);
            if (spent.changes === MANY_CHANGES) await objects.makeRoom?.();
            const [change, twin] = [{ key: path, before, after }, known?.get(path)];
            into.changes.push(twin && sameEdit(twin, change) ? twin : change);
          }
          if (asDirectory(was) === asDirectory(now)) continue;
          const below = { into, prefix: `${path}/`, before: asDirectory(was), after: asDirectory(now) };
          if (!(whole || onTheWay.has(below.prefix))) continue;
          spend("directories", path);
          next.push({ ...below, whole: whole || Boolean(only?.has(below.prefix)) });
          if (below.after === null) into.removedDirectories.push(below.prefix);
        }
      }
    }
    level = next;
  }
  return roots.map(({ into }) => into);
}

/** Every folder that holds one of these path keys. */
function* foldersHolding(paths: Iterable<string>): Steps<Set<string>> {
  const folders = new Set<string>();
  yield* each(paths, (path) => {
    for (let slash = path.lastIndexOf("/"); slash >= 0; slash = path.lastIndexOf("/", slash - 1)) {
      const folder = path.slice(0, slash + 1);
      if (folders.has(folder)) break;
      folders.add(folder);
    }
  });
  return folders;
}

/** Where a walk is bound for many folders, comparing ids on the way down spares it more than asking ahead would. */
function walkOf(visits: Visit[], depth: number, onTheWay: Set<string>): Walk {
  const pathsIn = (tree: Oid): string[] => {
    if (onTheWay.size === 0 || onTheWay.size > MAX_FORESEEN) return [];
    const { prefix } = visits.find(({ before, after }) => before === tree || after === tree) as Visit;
    return [...onTheWay]
      .filter((folder) => folder.startsWith(prefix))
      .map((folder) => Buffer.from(folder.slice(prefix.length), "latin1"))
      .flatMap((bytes) => (isUtf8(bytes) ? [bytes.toString()] : []));
  };
  return { depth, pathsIn };
}

export async function diffTree(
  objects: HasTrees,
  before: Oid | null,
  after: Oid,
  only?: Set<string>,
): Promise<TreeDifference> {
  return (await diffTrees(objects, [[before, after]], only))[0] as TreeDifference;
}

/** Each item with the changes within its pair of trees. */
export async function withChanges<T extends { trees: TreePair }>(
  objects: HasTrees,
  items: T[],
  only?: Set<string>,
  known?: Known,
): Promise<(T & { changes: RawChange[] })[]> {
  const pairs = items.map(({ trees }) => trees);
  return (await diffTrees(objects, pairs, only, known)).map(({ changes }, index) => ({
    ...(items[index] as T),
    changes,
  }));
}

/** What a branch proposes: the difference from its merge base to its head. */
export async function readDifference(
  objects: HasTrees,
  { mergeBase, head }: Pick<CommitRange, "mergeBase" | "head">,
  known?: Known,
): Promise<TreeDifference> {
  return (await diffTrees(objects, [[mergeBase.tree, head.tree]], undefined, known))[0] as TreeDifference;
}

function* differingEntries(before: Tree, after: Tree): Generator<[string, Entry | null, Entry | null]> {
  for (const [name, was] of before) {
    const now = after.get(name) ?? null;
    if (!sameEntry(was, now)) yield [name, was, now];
  }
  for (const [name, now] of after) if (!before.has(name)) yield [name, null, now];
}

const asFile = (entry: Entry | null): Entry | null => (entry?.mode === DIRECTORY ? null : entry);
const asDirectory = (entry: Entry | null): Oid | null => (entry?.mode === DIRECTORY ? entry.oid : null);

/** The folders that hold a path, each with its closing slash. */
export function directoriesOf(path: string): string[] {
  return [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1));
}

/** The files that a tree has at these path keys. */
export async function entriesAt(objects: HasTrees, tree: Oid, paths: Set<string>): Promise<Map<string, Entry | null>> {
  const { changes } = await diffTree(objects, null, tree, paths);
  return new Map(changes.map(({ key, after }) => [key, after]));
}

/** The outermost of the folders that would hold these paths and that the tree lacks, each with its closing slash. */
export async function missingDirectories({ trees }: HasTrees, root: Oid, paths: string[]): Promise<string[]> {
  const inside = groupBy(await inTurns(foldersHolding(paths)), (folder) =>
    folder.slice(0, folder.slice(0, -1).lastIndexOf("/") + 1),
  );
  const missing: string[] = [];
  let level = inside.size > 0 ? [{ prefix: "", id: root }] : [];
  for (let depth = 0; level.length > 0; depth++) {
    const pathsIn = (tree: Oid): string[] => {
      const prefix = level.find(({ id }) => id === tree)?.prefix ?? "";
      return [...inside.keys()].flatMap((folder) => (folder.startsWith(prefix) ? [folder.slice(prefix.length)] : []));
    };
    const loaded = await trees.load(
      level.map(({ id }) => id),
      { depth, pathsIn },
    );
    const next: typeof level = [];
    for (const { prefix, id } of level) {
      const tree = await inTurns(decoding(loaded.get(id) as Buffer));
      for (const folder of inside.get(prefix) ?? []) {
        const below = asDirectory(tree.get(keyOf(Buffer.from(folder.slice(prefix.length, -1)))) ?? null);
        if (below === null) missing.push(folder);
        else if (inside.has(folder)) next.push({ prefix: folder, id: below });
      }
    }
    level = next;
  }
  return missing;
}
