import type { PullRequestAction, RawChange } from "../core/action/pull-request-action.ts";
import { keyOf, pathKey, sameEntry } from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import { historyOf } from "../core/provenance/attribute-commits.ts";
import { readForkPoints } from "./check-landing.ts";
import type { TreeDifference } from "./diff-trees.ts";
import { diffTrees } from "./diff-trees.ts";
import { Merger } from "./merger.ts";
import type { CommitNode, CommitRange, ObjectSource, TreePair } from "./object-source.ts";
import { parentsFirst } from "./replay-commits.ts";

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
  const final = new Map(action.changes.map((change) => [pathKey(change), change.after]));
  const drafts = (await readWritten(objects, later, between))?.filter(({ path, after: entry }) => {
    const last = final.get(keyOf(path));
    return last === undefined || !sameEntry(last, entry);
  });
  if (!drafts || drafts.length === 0) return drafts !== undefined;

  const earlier = await rangeOf(before);
  const originals = new Map<string, RawChange[]>(drafts.map(({ path }) => [keyOf(path), []]));
  for (const one of (await readWritten(objects, earlier, parentsFirst(earlier))) ?? [])
    originals.get(keyOf(one.path))?.push(one);
  const merger = new Merger(objects);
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
    const changed = others.map(({ changes }) => new Set(changes.map(({ path }) => keyOf(path))));
    return first.changes.filter(({ path }) => changed.every((paths) => paths.has(keyOf(path))));
  });
}
