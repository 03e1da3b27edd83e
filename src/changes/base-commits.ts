import type { RawChange } from "../core/action/action.ts";
import { commitShape } from "../core/action/commit-shape.ts";
import { TooLarge } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { diffTrees, type TreeDifference } from "./diff-trees.ts";
import type { BaseCommit, CommitRange, ObjectSource, Span } from "./object-source.ts";

const MAX_BEHIND = 1000;

export function shapeOf(changes: RawChange[]): string {
  return commitShape(changes.map(({ path }) => path.toString()));
}

/**
 * What each of the base's commits since the merge base does, of those that have one of these shapes. The base's tree
 * cannot tell, since a later commit may have undone it. Where the App has seen the pushes, GitHub is not asked.
 */
export async function baseCommitsShaped(
  objects: ObjectSource,
  range: CommitRange,
  shapes: Set<string>,
): Promise<RawChange[][]> {
  if (range.base.id === range.mergeBase.id) return [];
  const commits = (await recall(objects, range)) ?? (await read(objects, range));
  const alike = commits.filter(({ shape }) => shapes.has(shape));
  if (alike.length > MAX_BEHIND) throw new TooLarge(MAX_BEHIND, "commits on the base branch");
  return (await withChanges(objects, alike)).map(({ changes }) => changes);
}

/** The commits of recorded spans that lead from the merge base to the tip. Null if there is a gap. */
async function recall(objects: ObjectSource, { base, mergeBase }: CommitRange): Promise<BaseCommit[] | null> {
  // Each commit that is known to lead to the tip, with the span that starts at it.
  const reached = new Map<Oid, Span | null>([[base.id, null]]);
  for (const commit of reached.keys()) {
    for (const span of await objects.history.spansUpTo(commit)) {
      if (!reached.has(span.before)) reached.set(span.before, span);
    }
    if (reached.has(mergeBase.id) || reached.size > MAX_BEHIND) break;
  }
  if (!reached.has(mergeBase.id)) return null;
  const found: BaseCommit[] = [];
  let tree = mergeBase.tree;
  for (let span = reached.get(mergeBase.id); span; span = reached.get(span.after)) {
    const [only, second] = span.commits;
    if (only?.id === span.after && !second) only.trees ??= [tree, span.tree];
    found.push(...span.commits);
    tree = span.tree;
  }
  return found;
}

async function read(objects: ObjectSource, { base, mergeBase }: CommitRange): Promise<BaseCommit[]> {
  const { commits: listed } = await objects.history.compare(mergeBase.id, base.id, MAX_BEHIND);
  const treeOf = new Map([mergeBase, ...listed].map(({ id, tree }) => [id, tree]));
  const steps = listed
    .filter(({ parents }) => parents.length < 2)
    .map(({ id, tree, parents: [parent] }): Omit<BaseCommit, "shape"> => {
      const before = parent ? treeOf.get(parent) : null;
      return { id, trees: before === undefined ? undefined : [before, tree] };
    });
  const commits = (await withChanges(objects, steps)).map(({ changes, ...one }) => ({
    ...one,
    shape: shapeOf(changes),
  }));
  await objects.history.keepSpan({ before: mergeBase.id, after: base.id, tree: base.tree, commits });
  return commits;
}

/** Merge commits are left out, as they have no patch id. */
async function withChanges(
  objects: ObjectSource,
  commits: Omit<BaseCommit, "shape">[],
): Promise<{ id: Oid; trees: [Oid | null, Oid]; changes: RawChange[] }[]> {
  const asked = await objects.history.steps(commits.filter(({ trees }) => !trees).map(({ id }) => id));
  const steps = commits.flatMap(({ id, trees = asked.get(id) }) => (trees ? [{ id, trees }] : []));
  const differences = await diffTrees(
    objects,
    steps.map(({ trees }) => trees),
  );
  return steps.map((step, index) => ({ ...step, changes: (differences[index] as TreeDifference).changes }));
}
