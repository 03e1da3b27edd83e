import { type Change, type Entry, pathBytes, sameEntry } from "../core/action/action.ts";
import { pathKey } from "../core/action/compare-actions.ts";
import { entryAt } from "../core/action/entry-at.ts";
import { isTextMerge, mergeEntries, type UpdateProof } from "../core/action/merge-entries.ts";
import { UserError } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { mergeInClone } from "../git/merge-in-clone.ts";
import type { Clone } from "../git/open-clone.ts";
import { TreeReader } from "../git/tree-reader.ts";
import { insist } from "./flaw.ts";

/** Insists that the new base already had each change that left the proposal. Gives the paths that the clone cannot show. */
export async function checkAbsorbed(
  dropped: Change[],
  { onto, entries }: NonNullable<UpdateProof["absorbed"]>,
  clone: Clone | null,
): Promise<string[]> {
  const lacking: string[] = [];
  for (const [index, change] of dropped.entries()) {
    const path = pathBytes(change).toString();
    const flaw = `it drops ${JSON.stringify(path)}, whose change the new base does not have`;
    const entry = entries[index]?.entry ?? null;
    insist(entries[index]?.path === path, flaw);
    const plain = mergeEntries(change.before, entry, change.after);
    if (isTextMerge(plain)) insist(plain.mode === entry?.mode, flaw);
    const merged = isTextMerge(plain) ? (clone ? await mergeInClone(clone.dir, plain) : entry) : plain;
    const found = [merged, clone ? await entryInClone(clone, onto, change) : entry];
    for (const one of found) insist(one === "lacking" || (one !== "conflict" && sameEntry(one, entry)), flaw);
    if (found.includes("lacking")) lacking.push(path);
  }
  return lacking;
}

async function entryInClone({ dir }: Clone, commit: Oid, change: Change): Promise<Entry | null | "lacking"> {
  const root = Oid.parse(commit);
  const reader = new TreeReader(dir);
  try {
    return await entryAt((id) => reader.read(id), root, pathKey(change));
  } catch (error) {
    if (error instanceof UserError) return "lacking";
    throw error;
  } finally {
    reader.close();
  }
}
