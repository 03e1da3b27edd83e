import { type Entry, type RawChange, sameEntry } from "../core/action.ts";
import type { Oid } from "../core/ids.ts";
import { TooLarge } from "../core/too-large.ts";
import type { Obstacle } from "../core/verdict.ts";
import { diffTrees, directoriesOf, type TreeDifference } from "../github/diff-trees.ts";
import { type Commit, type Comparison, readAncestor } from "../github/read-comparison.ts";
import type { Gate } from "./gate.ts";
import { Merger } from "./merger.ts";

const MAX_FORK_POINTS = 200;

type Rebase = Extract<Obstacle, { code: "rebase-needed" }>;

export interface Landing {
  obstacle: Obstacle | null;
  /** Replaying the commits conflicts here. That is harmless only if GitHub cannot rebase them either. */
  conflict: Rebase | null;
}

const rebase = (cause: Rebase["cause"], path: Buffer | null): Rebase => ({
  code: "rebase-needed",
  cause,
  path: path?.toString() ?? null,
});

const key = (path: Buffer): string => path.toString("latin1");

/** Whether every merge method that the repository allows would land what the digest says. */
export async function checkLanding(
  gate: Gate,
  comparison: Comparison,
  proposed: TreeDifference,
  rebaseMergeAllowed: boolean,
): Promise<Landing> {
  const forkPoints = await readForkPoints(gate, comparison);
  if (forkPoints === null) return { obstacle: { code: "ambiguous-merge-base" }, conflict: null };
  const moved = await unlessTooLarge(findMoved(gate, comparison, proposed), rebase("moved", null));
  if (moved || !rebaseMergeAllowed || comparison.commits.every(({ parents }) => parents.length < 2)) {
    return { obstacle: moved, conflict: null };
  }
  const unverified = { obstacle: rebase("unverified", null), conflict: null };
  return unlessTooLarge(replay(gate, comparison, forkPoints, proposed.changes), unverified);
}

async function unlessTooLarge<T>(work: Promise<T>, instead: T): Promise<T> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof TooLarge) return instead;
    throw error;
  }
}

/** The base's commits that the branch builds on. Null if one is no ancestor of the merge base, which then has a twin. */
async function readForkPoints({ github }: Gate, { commits, mergeBase }: Comparison): Promise<Commit[] | null> {
  const known = new Set([mergeBase.id, ...commits.map(({ id }) => id)]);
  const others = new Set(commits.flatMap(({ parents }) => parents).filter((id) => !known.has(id)));
  if (others.size > MAX_FORK_POINTS) throw new TooLarge(MAX_FORK_POINTS, "merges from the base branch");
  const points = [mergeBase];
  for (const id of others) {
    const ancestor = await readAncestor(github, id, mergeBase.id);
    if (ancestor === null) return null;
    points.push(ancestor);
  }
  return points;
}

/** Git follows a file or a folder that the other side moved, and would land the change at a path that nobody approved. */
async function findMoved(
  { trees }: Gate,
  { mergeBase, base }: Comparison,
  proposed: TreeDifference,
): Promise<Rebase | null> {
  if (proposed.changes.length === 0) return null;
  await trees.prefetch(base.tree);
  const [since] = (await diffTrees(trees, [[mergeBase.tree, base.tree]])) as [TreeDifference];
  const gone = new Set(since.changes.filter(({ after }) => after === null).map(({ path }) => key(path)));
  const follower =
    proposed.changes.find(({ path, after }) => after !== null && gone.has(key(path))) ??
    addedToMovedDirectory(proposed, since) ??
    addedToMovedDirectory(since, proposed);
  return follower ? rebase("moved", follower.path) : null;
}

function addedToMovedDirectory(adder: TreeDifference, mover: TreeDifference): RawChange | undefined {
  if (mover.removedDirectories.length === 0 || !mover.changes.some(({ before }) => before === null)) return undefined;
  const removed = new Set(mover.removedDirectories);
  return adder.changes.find(
    ({ path, before }) => before === null && directoriesOf(key(path)).some((one) => removed.has(one)),
  );
}

/** Does to each path what a rebase merge would: applies every commit but the merges, in order, onto the merge base. */
async function replay(
  gate: Gate,
  comparison: Comparison,
  forkPoints: Commit[],
  proposed: RawChange[],
): Promise<Landing> {
  const { mergeBase, commits } = comparison;
  const treeOf = new Map([...forkPoints, ...commits].map(({ id, tree }) => [id, tree]));
  const picks = parentsFirst(comparison).filter(({ parents }) => parents.length < 2);
  const parentTree = ({ parents: [parent] }: Commit): Oid | null => (parent ? (treeOf.get(parent) as Oid) : null);
  const steps = await diffTrees(
    gate.trees,
    picks.map((commit) => [parentTree(commit), commit.tree]),
  );
  const touched = [...steps.flatMap(({ changes }) => changes), ...proposed].map(({ path }) => key(path));
  const state = await entriesAt(gate, mergeBase.tree, new Set(touched));
  const expected = new Map([...state, ...proposed.map(({ path, after }) => [key(path), after] as const)]);
  const merger = new Merger(gate.github);
  for (const { path, before, after } of steps.flatMap(({ changes }) => changes)) {
    const merged = await merger.merge(before, state.get(key(path)) ?? null, after);
    if (merged === "doubt") return { obstacle: rebase("unverified", path), conflict: null };
    if (merged === "conflict") return { obstacle: null, conflict: rebase("unverified", path) };
    state.set(key(path), merged);
  }
  const stray = touched.find((path) => !sameEntry(state.get(path) ?? null, expected.get(path) ?? null));
  return {
    obstacle: stray === undefined ? null : rebase("merge-commit", Buffer.from(stray, "latin1")),
    conflict: null,
  };
}

async function entriesAt({ trees }: Gate, tree: Oid, paths: Set<string>): Promise<Map<string, Entry | null>> {
  const [{ changes }] = (await diffTrees(trees, [[null, tree]], paths)) as [TreeDifference];
  return new Map(changes.map(({ path, after }) => [key(path), after]));
}

/** GitHub lists commits by date, which their author chooses. */
function parentsFirst({ commits, head }: Comparison): Commit[] {
  const unvisited = new Map(commits.map((commit) => [commit.id, commit]));
  const ordered: Commit[] = [];
  const stack = unvisited.delete(head.id) ? [head] : [];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const parent = top.parents.map((id) => unvisited.get(id)).find((commit) => commit !== undefined);
    if (parent) {
      unvisited.delete(parent.id);
      stack.push(parent);
    } else {
      ordered.push(top);
      stack.pop();
    }
  }
  return ordered;
}
