import type { CleanMerge, UpdateProof } from "../core/action/merge-entries.ts";
import { isFile } from "../core/action/merge-entries.ts";
import type { PullRequestAction } from "../core/action/pull-request-action.ts";
import {
  type Change,
  compareActions,
  type Entry,
  pathBytes,
  pathKey,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy/policy.ts";
import { mayCarryOver } from "../core/provenance/updates.ts";
import { entriesAt } from "./diff-trees.ts";
import { MAX_TEXT_MERGES, Merger } from "./merger.ts";
import type { ObjectSource } from "./object-source.ts";

export type MergeBase = { id: Oid; tree: Oid };

/** The proof by which an approval of `earlier` holds for `later`, or null if a person has to approve again. */
export async function proveCarryOver(
  objects: ObjectSource,
  policy: Policy,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  return mayCarryOver(policy, earlier, later) ? proveUpdate(objects, earlier, later, onto) : null;
}

/** What shows that `later` is nothing but `earlier` merged onto a newer base. Null if it is not, or cannot be shown. */
export async function proveUpdate(
  objects: ObjectSource,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  const merger = new Merger(objects);
  const dropped = new Set(compareActions(earlier, later).dropped);
  const remaining = { ...earlier, changes: earlier.changes.filter((change) => !dropped.has(change)) };
  const merges = await proveCleanUpdate(objects, merger, remaining, later);
  if (merges === null || dropped.size === 0) return merges && { merges };
  if (onto === undefined) return null;

  const entryOf = await openTree(objects, onto.tree, [...dropped]);
  const entries = [];
  for (const change of dropped) {
    const entry = entryOf(change);
    const merged = await merger.merge(change.before, entry, change.after);
    // Otherwise a part of what was approved has been left out, and the rest may not be safe without it.
    if (typeof merged === "string" || !sameEntry(merged, entry)) return null;
    entries.push({ path: pathBytes(change).toString(), entry });
  }
  return { merges, absorbed: { onto: onto.id, entries } };
}

/** The merges by which `later` is nothing but `earlier` on a newer base, as after Update branch. Null if it is not. */
async function proveCleanUpdate(
  { texts }: ObjectSource,
  merger: Merger,
  earlier: PullRequestAction,
  later: PullRequestAction,
): Promise<CleanMerge[] | null> {
  const { added, dropped, changed } = compareActions(earlier, later);
  const rebased = changed.every(
    ({ was, now }) =>
      [was.before, was.after, now.before, now.after].every(isFile) && !sameEntry(was.before, now.before),
  );
  if (added.length + dropped.length > 0 || !rebased || changed.length > MAX_TEXT_MERGES) return null;
  await texts.preload(changed.flatMap(({ was, now }) => [was.before, was.after, now.before]));
  const merges: CleanMerge[] = [];
  for (const { was, now } of changed) {
    const merged = await merger.merge(was.before, now.before, was.after);
    if (typeof merged === "string" || !sameEntry(merged, now.after)) return null;
    const [base, ours, theirs, result] = [was.before, now.before, was.after, now.after].map((entry) => entry?.oid) as [
      Oid,
      Oid,
      Oid,
      Oid,
    ];
    merges.push({ path: pathBytes(now).toString(), base, ours, theirs, result });
  }
  return merges;
}

/**
 * Whether both would leave the same files on the base's tip. Whoever pushes picks the merge base, and can pick an old
 * one that has a part of the change which the base has since undone. That part would then not land.
 */
export async function landAlike(
  objects: ObjectSource,
  earlier: PullRequestAction,
  later: PullRequestAction,
  tipTree: Oid,
): Promise<boolean> {
  const merger = new Merger(objects);
  const { changed, dropped } = compareActions(earlier, later);
  const differing = [...changed, ...dropped.map((was) => ({ was, now: null }))];
  const entryOf = await openTree(
    objects,
    tipTree,
    differing.map(({ was }) => was),
  );
  for (const { was, now } of differing) {
    const entry = entryOf(was);
    if (now && sameEntry(now.before, entry)) continue;
    const approved = await merger.merge(was.before, entry, was.after);
    const landing = now ? await merger.merge(now.before, entry, now.after) : entry;
    if (typeof approved === "string" || typeof landing === "string" || !sameEntry(approved, landing)) return false;
  }
  return true;
}

/** What a tree has at the paths of these changes. */
async function openTree(
  objects: ObjectSource,
  root: Oid,
  changes: Change[],
): Promise<(change: Change) => Entry | null> {
  await objects.trees.prefetch(root);
  const entries = await entriesAt(objects, root, new Set(changes.map(pathKey)));
  return (change) => entries.get(pathKey(change)) ?? null;
}
