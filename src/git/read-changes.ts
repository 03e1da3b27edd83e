import { type Entry, MAX_CHANGES, type RawChange, sameEntry } from "../core/action/action.ts";
import { DIRECTORY, type Tree } from "../core/action/tree.ts";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { TreeReader } from "./tree-reader.ts";

/** How two trees differ. Folders that differ in the same way share one value. */
interface Difference {
  count: number;
  files: { name: string; before: Entry | null; after: Entry | null }[];
  folders: { name: string; difference: Difference }[];
}

/**
 * The changes between two commits' trees. `git diff-tree` would obey `.gitmodules` and the user's settings, and it
 * holds every change in memory before it prints one: ten small trees can spell a billion paths. So this counts first.
 */
export async function readChanges(cwd: string, from: Oid, to: Oid): Promise<RawChange[]> {
  const reader = new TreeReader(cwd);
  try {
    return flatten(await compare(reader, new Map(), from, to));
  } finally {
    reader.close();
  }
}

async function compare(
  reader: TreeReader,
  known: Map<string, Difference>,
  from: Oid | undefined,
  to: Oid | undefined,
): Promise<Difference> {
  const key = `${from} ${to}`;
  const seen = known.get(key);
  if (seen) return seen;

  const old: Tree = from ? await reader.read(from) : new Map();
  const current: Tree = to ? await reader.read(to) : new Map();
  const result: Difference = { count: 0, files: [], folders: [] };
  for (const name of new Set([...old.keys(), ...current.keys()])) {
    const [before, folderBefore] = fileOrFolder(old.get(name));
    const [after, folderAfter] = fileOrFolder(current.get(name));
    if (!sameEntry(before, after)) {
      result.files.push({ name, before, after });
      result.count += 1;
    }
    if (folderBefore !== folderAfter) {
      const difference = await compare(reader, known, folderBefore, folderAfter);
      if (difference.count > 0) result.folders.push({ name, difference });
      result.count += difference.count;
    }
    if (result.count > MAX_CHANGES) {
      throw new UserError(
        `too-large: more than ${MAX_CHANGES.toLocaleString("en-US")} files changed. Split the pull request.`,
      );
    }
  }
  known.set(key, result);
  return result;
}

function fileOrFolder(entry: Entry | undefined): [file: Entry | null, folder: Oid | undefined] {
  return entry?.mode === DIRECTORY ? [null, entry.oid] : [entry ?? null, undefined];
}

function flatten(root: Difference): RawChange[] {
  const changes: RawChange[] = [];
  const pending = [{ prefix: "", difference: root }];
  for (let next = pending.pop(); next; next = pending.pop()) {
    for (const { name, before, after } of next.difference.files) {
      changes.push({ path: Buffer.from(next.prefix + name, "latin1"), before, after });
    }
    for (const { name, difference } of next.difference.folders) {
      pending.push({ prefix: `${next.prefix}${name}/`, difference });
    }
  }
  return changes;
}
