import { type PullRequestAction, pathBytes, sameEntry } from "../core/action.ts";
import { compareActions, pathKey } from "../core/compare-actions.ts";
import { entryAt } from "../core/entry-at.ts";
import type { Oid } from "../core/ids.ts";
import type { UpdateProof } from "../core/merge-entries.ts";
import { decodeTree, type Tree } from "../core/tree.ts";
import type { Gate } from "./gate.ts";
import { Merger } from "./merger.ts";

export type MergeBase = { id: Oid; tree: Oid };

/** What shows that `later` is nothing but `earlier` merged onto a newer base. Null if it is not, or cannot be shown. */
export async function proveUpdate(
  { github, trees }: Pick<Gate, "github" | "trees">,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  const merger = new Merger(github);
  const dropped = new Set(compareActions(earlier, later).dropped);
  const remaining = { ...earlier, changes: earlier.changes.filter((change) => !dropped.has(change)) };
  const merges = await merger.proveCleanUpdate(remaining, later);
  if (merges === null || dropped.size === 0) return merges && { merges };
  if (onto === undefined) return null;

  await trees.prefetch(onto.tree);
  const decoded = new Map<Oid, Tree>();
  const read = async (id: Oid): Promise<Tree> => {
    if (!decoded.has(id)) decoded.set(id, decodeTree((await trees.load([id])).get(id) as Buffer));
    return decoded.get(id) as Tree;
  };
  const entries = [];
  for (const change of dropped) {
    const entry = await entryAt(read, onto.tree, pathKey(change));
    const merged = await merger.merge(change.before, entry, change.after);
    // Otherwise a part of what was approved has been left out, and the rest may not be safe without it.
    if (typeof merged === "string" || !sameEntry(merged, entry)) return null;
    entries.push({ path: pathBytes(change).toString(), entry });
  }
  return { merges, absorbed: { onto: onto.id, entries } };
}
