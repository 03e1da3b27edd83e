import { type Change, type Entry, type PullRequestAction, pathBytes, sameEntry } from "../core/action/action.ts";
import { compareActions, pathKey } from "../core/action/compare-actions.ts";
import { entryAt } from "../core/action/entry-at.ts";
import type { UpdateProof } from "../core/action/merge-entries.ts";
import { decodeTree, type Tree } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import { Merger } from "./merger.ts";
import type { ObjectSource } from "./object-source.ts";

export type MergeBase = { id: Oid; tree: Oid };

/** What shows that `later` is nothing but `earlier` merged onto a newer base. Null if it is not, or cannot be shown. */
export async function proveUpdate(
  objects: Pick<ObjectSource, "trees" | "texts">,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  const merger = new Merger(objects);
  const dropped = new Set(compareActions(earlier, later).dropped);
  const remaining = { ...earlier, changes: earlier.changes.filter((change) => !dropped.has(change)) };
  const merges = await merger.proveCleanUpdate(remaining, later);
  if (merges === null || dropped.size === 0) return merges && { merges };
  if (onto === undefined) return null;

  const entryOf = await openTree(objects, onto.tree);
  const entries = [];
  for (const change of dropped) {
    const entry = await entryOf(change);
    const merged = await merger.merge(change.before, entry, change.after);
    // Otherwise a part of what was approved has been left out, and the rest may not be safe without it.
    if (typeof merged === "string" || !sameEntry(merged, entry)) return null;
    entries.push({ path: pathBytes(change).toString(), entry });
  }
  return { merges, absorbed: { onto: onto.id, entries } };
}

/**
 * Whether both would leave the same files on the base's tip. Whoever pushes picks the merge base, and can pick an old
 * one that has a part of the change which the base has since undone. That part would then not land.
 */
export async function landAlike(
  objects: Pick<ObjectSource, "trees" | "texts">,
  earlier: PullRequestAction,
  later: PullRequestAction,
  tipTree: Oid,
): Promise<boolean> {
  const merger = new Merger(objects);
  const entryOf = await openTree(objects, tipTree);
  const { changed, dropped } = compareActions(earlier, later);
  for (const { was, now } of [...changed, ...dropped.map((was) => ({ was, now: null }))]) {
    const entry = await entryOf(was);
    if (now && sameEntry(now.before, entry)) continue;
    const approved = await merger.merge(was.before, entry, was.after);
    const landing = now ? await merger.merge(now.before, entry, now.after) : entry;
    if (typeof approved === "string" || typeof landing === "string" || !sameEntry(approved, landing)) return false;
  }
  return true;
}

async function openTree(
  objects: Pick<ObjectSource, "trees" | "texts">,
  root: Oid,
): Promise<(change: Change) => Promise<Entry | null>> {
  await objects.trees.prefetch(root);
  const decoded = new Map<Oid, Tree>();
  const read = async (id: Oid): Promise<Tree> => {
    if (!decoded.has(id)) decoded.set(id, decodeTree((await objects.trees.load([id])).get(id) as Buffer));
    return decoded.get(id) as Tree;
  };
  return (change) => entryAt(read, root, pathKey(change));
}
