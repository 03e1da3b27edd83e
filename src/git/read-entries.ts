import type { Entry } from "../core/action/action.ts";
import { DIRECTORY, type Tree } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import { TreeReader } from "./tree-reader.ts";

/** What a commit has at each of these path keys. A folder counts as nothing. */
export async function readEntries(cwd: string, commit: Oid, paths: string[]): Promise<Map<string, Entry | null>> {
  const entries = new Map<string, Entry | null>();
  if (paths.length === 0) return entries;
  const reader = new TreeReader(cwd);
  const trees = new Map<Oid, Tree>();
  try {
    for (const path of paths) {
      let entry: Entry | undefined = { mode: DIRECTORY, oid: commit };
      for (const name of path.split("/")) {
        const folder: Oid | null = entry?.mode === DIRECTORY ? entry.oid : null;
        if (folder && !trees.has(folder)) trees.set(folder, await reader.read(folder));
        entry = folder ? trees.get(folder)?.get(name) : undefined;
      }
      entries.set(path, entry && entry.mode !== DIRECTORY ? entry : null);
    }
    return entries;
  } finally {
    reader.close();
  }
}
