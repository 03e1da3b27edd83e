import { readForkPoints } from "../../changes/check-landing.ts";
import { diffTrees, type TreeDifference } from "../../changes/diff-trees.ts";
import { Merger } from "../../changes/merger.ts";
import { landAlike, proveUpdate } from "../../changes/prove-update.ts";
import { parentsFirst } from "../../changes/replay-commits.ts";
import { type PullRequestAction, type RawChange, sameEntry } from "../../core/action/action.ts";
import { keyOf, pathKey } from "../../core/action/compare-actions.ts";
import type { Oid } from "../../core/ids.ts";
import { historyOf } from "../../core/provenance/attribute-commits.ts";
import { isNoCommit, type Push } from "../../core/provenance/trail.ts";
import { type Commit, type Comparison, readAncestor } from "../../github/read-comparison.ts";
import type { Gate } from "../gate.ts";
import { type Heads, unlessUnreadable } from "./heads.ts";

/** Whether a push is provably the previous head's whole change on a newer base, with nothing hidden in its commits. */
export async function isUpdate(gate: Gate, heads: Heads, push: Push): Promise<boolean> {
  return push.update ?? (await unlessUnreadable(proveUpdatePush(gate, heads, push))) ?? false;
}

/** Whether a push adds no byte of its own: it is an update, or the very same change in other commits. */
export async function addsNothing(gate: Gate, heads: Heads, push: Push): Promise<boolean> {
  if (push.update) return true;
  if (isNoCommit(push.before)) return false;
  const [from, to] = [await heads.pastDigest(push.before), await heads.pastDigest(push.after)];
  if (from === null || from !== to) return isUpdate(gate, heads, push);
  return (await unlessUnreadable(hidesNothing(gate, heads, push, await heads.action(to)))) ?? false;
}

/** Tells from the commits at hand that a push is no update: it only added commits, and none of them merges anything. */
export function onlyAdds({ before, after }: Push, commits: Map<Oid, Commit>): boolean {
  if (isNoCommit(before) || before === after) return true;
  for (let commit = commits.get(after); commit?.parents.length === 1; commit = commits.get(commit.parents[0] as Oid)) {
    if (commit.parents[0] === before) return true;
  }
  return false;
}

async function proveUpdatePush(gate: Gate, heads: Heads, push: Push): Promise<boolean> {
  const comparison = isNoCommit(push.before) ? null : await heads.pastComparison(push.after);
  const left = comparison && isMergeOrRebase(push, comparison) && (await heads.pastMergeBase(push.before));
  if (!comparison || !left || !(await isNewerBase(gate, comparison, left))) return false;
  const [from, to] = [await heads.pastDigest(push.before), await heads.pastDigest(push.after)];
  if (from === null || to === null) return false;
  const [earlier, later] = [await heads.action(from), await heads.action(to)];
  const { mergeBase, base } = comparison;
  const same =
    from === to ||
    (earlier.base === later.base &&
      (await proveUpdate(gate, earlier, later, mergeBase)) !== null &&
      (mergeBase.id === base.id || (await landAlike(gate, earlier, later, base.tree))));
  return same && hidesNothing(gate, heads, push, later);
}

/**
 * A rebase merge leaves merge commits out. So an update either adds nothing but merges to the old commits, or has none:
 * in any other mix, the commits that would land could be a draft, or a part of the change.
 */
function isMergeOrRebase({ before }: Push, { commits }: Comparison): boolean {
  const isMerge = ({ parents }: Commit): boolean => parents.length > 1;
  const kept = historyOf(before, commits);
  return kept.size > 0 ? commits.every((one) => kept.has(one.id) || isMerge(one)) : !commits.some(isMerge);
}

/** A second merge base could hide a change, so there has to be just one. */
async function isNewerBase(gate: Gate, comparison: Comparison, left: Oid): Promise<boolean> {
  const { mergeBase, base } = comparison;
  if (mergeBase.id === left) return false;
  if (mergeBase.id === base.id) return true;
  const points = await readForkPoints(gate, comparison);
  if (points === null) return false;
  return points.some(({ id }) => id === left) || (await readAncestor(gate.github, left, mergeBase.id)) !== null;
}

/** Each version of a file that the new commits write must be the head's, or one that the old commits wrote, moved along. */
async function hidesNothing(
  gate: Gate,
  heads: Heads,
  { before, after }: Push,
  action: PullRequestAction,
): Promise<boolean> {
  const later = await heads.comparison(after);
  const kept = historyOf(before, later.commits);
  const between = later.commits.filter(({ id }) => id !== after && !kept.has(id));
  if (between.length === 0) return true;
  const final = new Map(action.changes.map((change) => [pathKey(change), change.after]));
  const drafts = (await readWritten(gate, later, between))?.filter(({ path, after: entry }) => {
    const last = final.get(keyOf(path));
    return last === undefined || !sameEntry(last, entry);
  });
  if (!drafts || drafts.length === 0) return drafts !== undefined;

  const earlier = await heads.comparison(before);
  const originals = new Map<string, RawChange[]>(drafts.map(({ path }) => [keyOf(path), []]));
  for (const one of (await readWritten(gate, earlier, parentsFirst(earlier))) ?? [])
    originals.get(keyOf(one.path))?.push(one);
  const merger = new Merger(gate.texts);
  for (const draft of drafts) {
    if (!(await repeats(merger, draft, originals.get(keyOf(draft.path)) ?? []))) return false;
  }
  return true;
}

async function repeats(merger: Merger, draft: RawChange, originals: RawChange[]): Promise<boolean> {
  if (originals.some(({ after }) => sameEntry(after, draft.after))) return true;
  for (const { before, after } of originals) {
    const picked = await merger.merge(before, draft.before, after);
    if (typeof picked !== "string" && sameEntry(picked, draft.after)) return true;
  }
  return false;
}

/** What these commits have that none of their parents has. Null if the branch has several merge bases. */
async function readWritten(gate: Gate, comparison: Comparison, commits: Commit[]): Promise<RawChange[] | null> {
  const points = await readForkPoints(gate, comparison);
  if (points === null) return null;
  const treeOf = new Map([...points, ...comparison.commits].map(({ id, tree }) => [id, tree]));
  const pairs = commits.map(({ parents, tree }) =>
    (parents.length > 0 ? parents : [null]).map((parent): [Oid | null, Oid] => [
      parent && (treeOf.get(parent) as Oid),
      tree,
    ]),
  );
  const differences = await diffTrees(gate.trees, pairs.flat());
  return pairs.flatMap(({ length }) => {
    const [first, ...others] = differences.splice(0, length) as [TreeDifference, ...TreeDifference[]];
    const changed = others.map(({ changes }) => new Set(changes.map(({ path }) => keyOf(path))));
    return first.changes.filter(({ path }) => changed.every((paths) => paths.has(keyOf(path))));
  });
}
