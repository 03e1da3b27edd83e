import type { Change, Entry, PullRequestAction, RawChange } from "../core/action/pull-request-action.ts";
import { compareActions, pathBytes, pathKey, sameEntry } from "../core/action/pull-request-action.ts";
import { type CleanMerge, isFile, type UpdateProof } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy/policy.ts";
import { historyOf } from "../core/provenance/attribute-commits.ts";
import { mayCarryOver } from "../core/provenance/updates.ts";
import { filterEach, groupEach, indexEach } from "../core/steps.ts";
import { readForkPoints } from "./check-landing.ts";
import { diffTrees, entriesAt, type TreeDifference } from "./diff-trees.ts";
import { MAX_TEXT_MERGES, Merger } from "./merger.ts";
import type { CommitNode, CommitRange, ObjectSource, TreePair } from "./object-source.ts";
import { parentsFirst } from "./replay-commits.ts";
import { inTurns } from "./turns.ts";

export type MergeBase = { id: Oid; tree: Oid };

/** The proof by which an approval of `earlier` holds for `later`, or null if a person has to approve again. */
export async function proveCarryOver(
  objects: ObjectSource,
  policy: Policy,
  earlier: PullRequestAction,
  later: PullRequestAction,
  onto: MergeBase | undefined,
): Promise<UpdateProof | null> {
  return (await inTurns(mayCarryOver(policy, earlier, later))) ? proveUpdate(objects, earlier, later, onto) : null;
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
    // Otherwise a part of what was approved has been left out, and the rest may not be safe without it.
    if (!(await merger.gives([change], entry, entry))) return null;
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
    if (!(await merger.gives([was], now.before, now.after))) return null;
    const ids = [was.before, now.before, was.after, now.after].map((entry) => entry?.oid);
    const [base, ours, theirs, result] = ids as [Oid, Oid, Oid, Oid];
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
  const approvedChanges = differing.map(({ was }) => was);
  const entryOf = await openTree(objects, tipTree, approvedChanges);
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
  const entries = await entriesAt(objects, root, new Set(changes.map(pathKey)));
  return (change) => entries.get(pathKey(change)) ?? null;
}

/**
 * Whether each version of a file that a push's new commits write is the head's, which `action` has, or one that the old
 * commits wrote, moved along. The old commits are read only if there is such a draft.
 */
export async function hidesNothing(
  objects: ObjectSource,
  { before, after }: { before: Oid; after: Oid },
  action: PullRequestAction,
  rangeOf: (head: Oid) => Promise<CommitRange>,
): Promise<boolean> {
  const later = await rangeOf(after);
  const kept = historyOf(before, later.commits);
  const between = later.commits.filter(({ id }) => id !== after && !kept.has(id));
  if (between.length === 0) return true;
  const writes = await readWritten(objects, later, between);
  if (!writes) return false;
  const final = await inTurns(indexEach(action.changes, pathKey));
  const isDraft = ({ key, after: entry }: RawChange): boolean => {
    const last = final.get(key);
    return !last || !sameEntry(last.after, entry);
  };
  const drafts = await inTurns(filterEach(writes, isDraft));
  if (drafts.length === 0) return true;

  const earlier = await rangeOf(before);
  const written = await readWritten(objects, earlier, parentsFirst(earlier));
  const originals = await inTurns(groupEach(written ?? [], ({ key }) => key));
  const merger = new Merger(objects);
  for (const draft of drafts) {
    if (!(await repeats(merger, draft, originals.get(draft.key) ?? []))) return false;
  }
  return true;
}

async function repeats(merger: Merger, draft: RawChange, originals: RawChange[]): Promise<boolean> {
  if (originals.some(({ after }) => sameEntry(after, draft.after))) return true;
  for (const original of originals) if (await merger.gives([original], draft.before, draft.after)) return true;
  return false;
}

/** What these commits have that none of their parents has. Null if the branch has several merge bases. */
async function readWritten(
  objects: ObjectSource,
  range: CommitRange,
  commits: CommitNode[],
): Promise<RawChange[] | null> {
  const points = await readForkPoints(objects, range);
  if (points === null) return null;
  const treeOf = new Map([...points, ...range.commits].map(({ id, tree }) => [id, tree]));
  const pairs = commits.map(({ parents, tree }) =>
    (parents.length > 0 ? parents : [null]).map((parent): TreePair => [parent && (treeOf.get(parent) as Oid), tree]),
  );
  const differences = await diffTrees(objects, pairs.flat());
  return pairs.flatMap(({ length }) => {
    const [first, ...others] = differences.splice(0, length) as [TreeDifference, ...TreeDifference[]];
    const changed = others.map(({ changes }) => new Set(changes.map(({ key }) => key)));
    return first.changes.filter(({ key }) => changed.every((paths) => paths.has(key)));
  });
}
