import type { RawChange } from "../core/action/action.ts";
import { commitShape } from "../core/action/commit-shape.ts";
import { TooLarge } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import type { Gate } from "../engine/gate.ts";
import { readCommitSteps } from "../github/read-commit-steps.ts";
import { type Comparison, readComparison } from "../github/read-comparison.ts";
import { type BaseCommit, type Span, saveSpan, spansUpTo } from "../store/base-history.ts";
import { diffTrees, type TreeDifference } from "./diff-trees.ts";

const MAX_BEHIND = 1000;

export function shapeOf(changes: RawChange[]): string {
  return commitShape(changes.map(({ path }) => path.toString()));
}

/**
 * What each of the base's commits since the merge base does, of those that have one of these shapes. The base's tree
 * cannot tell, since a later commit may have undone it. Where the App has seen the pushes, GitHub is not asked.
 */
export async function baseCommitsShaped(
  gate: Gate,
  comparison: Comparison,
  shapes: Set<string>,
): Promise<RawChange[][]> {
  if (comparison.base.id === comparison.mergeBase.id) return [];
  const commits = (await recall(gate, comparison)) ?? (await read(gate, comparison));
  const alike = commits.filter(({ shape }) => shapes.has(shape));
  if (alike.length > MAX_BEHIND) throw new TooLarge(MAX_BEHIND, "commits on the base branch");
  return (await withChanges(gate, alike)).map(({ changes }) => changes);
}

/** The commits of recorded spans that lead from the merge base to the tip. Null if there is a gap. */
async function recall({ db, repository }: Gate, { base, mergeBase }: Comparison): Promise<BaseCommit[] | null> {
  // Each commit that is known to lead to the tip, with the span that starts at it.
  const reached = new Map<Oid, Span | null>([[base.id, null]]);
  for (const commit of reached.keys()) {
    for (const span of await spansUpTo(db, repository, commit)) {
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

async function read(gate: Gate, { base, mergeBase }: Comparison): Promise<BaseCommit[]> {
  const { commits: listed } = await readComparison(gate.github, mergeBase.id, base.id, MAX_BEHIND);
  const treeOf = new Map([mergeBase, ...listed].map(({ id, tree }) => [id, tree]));
  const steps = listed
    .filter(({ parents }) => parents.length < 2)
    .map(({ id, tree, parents: [parent] }): Omit<BaseCommit, "shape"> => {
      const before = parent ? treeOf.get(parent) : null;
      return { id, trees: before === undefined ? undefined : [before, tree] };
    });
  const commits = (await withChanges(gate, steps)).map(({ changes, ...one }) => ({ ...one, shape: shapeOf(changes) }));
  await saveSpan(
    gate.db,
    gate.repository,
    { before: mergeBase.id, after: base.id, tree: base.tree, commits },
    gate.now(),
  );
  return commits;
}

/** Merge commits are left out, as they have no patch id. */
async function withChanges(
  gate: Gate,
  commits: Omit<BaseCommit, "shape">[],
): Promise<{ id: Oid; trees: [Oid | null, Oid]; changes: RawChange[] }[]> {
  const asked = await readCommitSteps(
    gate.github,
    commits.filter(({ trees }) => !trees).map(({ id }) => id),
  );
  const steps = commits.flatMap(({ id, trees = asked.get(id) }) => (trees ? [{ id, trees }] : []));
  const differences = await diffTrees(
    gate.trees,
    steps.map(({ trees }) => trees),
  );
  return steps.map((step, index) => ({ ...step, changes: (differences[index] as TreeDifference).changes }));
}
