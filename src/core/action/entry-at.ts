import type { Oid } from "../ids.ts";
import type { Entry } from "./action.ts";
import { DIRECTORY, type Tree } from "./tree.ts";

/** The file, link or submodule at a path under the tree `root`. The path has one character for each byte. */
export async function entryAt(read: (id: Oid) => Promise<Tree>, root: Oid, path: string): Promise<Entry | null> {
  let entry: Entry | undefined = { mode: DIRECTORY, oid: root };
  for (const name of path.split("/")) {
    if (entry?.mode !== DIRECTORY) return null;
    entry = (await read(entry.oid)).get(name);
  }
  return entry && entry.mode !== DIRECTORY ? entry : null;
}
