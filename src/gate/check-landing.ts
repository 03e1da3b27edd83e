import { type Entry, type RawChange, sameEntry } from "../core/action.ts";
import { digest } from "../core/digest.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { TooLarge } from "../core/too-large.ts";
import type { Obstacle } from "../core/verdict.ts";
import { diffTrees, directoriesOf, type TreeDifference } from "../github/diff-trees.ts";
import { type Commit, type Comparison, readAncestor } from "../github/read-comparison.ts";
import type { Gate } from "./gate.ts";
import { type Merged, Merger } from "./merger.ts";

const MAX_FORK_POINTS = 200;
const MAX_WATCHED_PATHS = 1000;

type Rebase = Extract<Obstacle, { code: "rebase-needed" }>;

export interface Landing {
  obstacle: Obstacle | null;
  /** Replaying the commits conflicts here. That is harmless only if GitHub cannot rebase them either. */
  conflict: Rebase | null;
  /** The answer holds only while the base has these entries at these path keys. Too many to keep are `everything`. */
  watched?: { paths: string[]; entries: Digest } | "everything";
}

type Finding = Omit<Landing, "watched"> & { paths: string[] };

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
  const unverified = { obstacle: rebase("unverified", null), conflict: null, paths: [] };
  const lone = comparison.commits.length < 2 && comparison.head.parents.length < 2;
  const { paths: replayed, ...landing } =
    moved || !rebaseMergeAllowed || lone
      ? { obstacle: moved, conflict: null, paths: [] }
      : await unlessTooLarge(replay(gate, comparison, forkPoints, proposed.changes), unverified);
  const deleted = proposed.changes.filter(({ after }) => after === null).map(({ path }) => key(path));
  const paths = [...new Set([...replayed, ...deleted])];
  if (paths.length === 0) return landing;
  if (paths.length > MAX_WATCHED_PATHS) return { ...landing, watched: "everything" };
  return { ...landing, watched: { paths, entries: await digestEntries(gate, comparison.base.tree, paths) } };
}

/** Whether a base with this tree calls for another look. */
export async function landingOutdated(gate: Gate, { watched }: Landing, tree: Oid): Promise<boolean> {
  if (watched === undefined) return false;
  return watched === "everything" || (await digestEntries(gate, tree, watched.paths)) !== watched.entries;
}

async function digestEntries(gate: Gate, tree: Oid, paths: string[]): Promise<Digest> {
  return digest([...(await entriesAt(gate, tree, new Set(paths)))]);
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
  const edited = new Set(since.changes.filter(({ after }) => after !== null).map(({ path }) => key(path)));
  const follower =
    proposed.changes.find(({ path, after }) => (after === null ? edited : gone).has(key(path))) ??
    // The base can take a folder away in one push and put it elsewhere in the next.
    addedToRemovedDirectory(proposed, since) ??
    (proposed.changes.some(({ before }) => before === null) ? addedToRemovedDirectory(since, proposed) : undefined);
  return follower ? rebase("moved", follower.path) : null;
}

function addedToRemovedDirectory(adder: TreeDifference, mover: TreeDifference): RawChange | undefined {
  if (mover.removedDirectories.length === 0) return undefined;
  const removed = new Set(mover.removedDirectories);
  return adder.changes.find(
    ({ path, before }) => before === null && directoriesOf(key(path)).some((one) => removed.has(one)),
  );
}

/**
 * Compares a merge with a rebase merge, which applies every commit but the merges onto the base's tip. They can differ
 * with no merge commit too: of two commits that cancel out, the first does nothing once the base has the same edit.
 */
async function replay(
  gate: Gate,
  comparison: Comparison,
  forkPoints: Commit[],
  proposed: RawChange[],
): Promise<Finding> {
  const { steps, unordered } = await readSteps(gate, comparison, forkPoints);
  const net = new Map(proposed.map((change) => [key(change.path), change]));
  const touched = [...new Set([...steps.keys(), ...net.keys()])];
  if (unordered) return { obstacle: rebase("unverified", unordered), conflict: null, paths: [] };
  const paths = touched.filter((path) => {
    const [[first, second] = [], whole] = [steps.get(path), net.get(path)];
    return !first || second || !whole || !sameEntry(first.before, whole.before) || !sameEntry(first.after, whole.after);
  });
  const atBase = await entriesAt(gate, comparison.base.tree, new Set(paths));
  const merger = new Merger(gate.github);
  const apply = async (changes: RawChange[], onto: Merged): Promise<Merged> => {
    let entry = onto;
    for (const { before, after } of changes)
      if (typeof entry !== "string") entry = await merger.merge(before, entry, after);
    return entry;
  };
  let obstacle: Rebase | null = null;
  for (const path of paths) {
    const [name, onto, whole] = [Buffer.from(path, "latin1"), atBase.get(path) ?? null, net.get(path)];
    const rebased = await apply(steps.get(path) ?? [], onto);
    const merged = rebased === "conflict" ? rebased : await apply(whole ? [whole] : [], onto);
    // Whatever stops GitHub from rebasing may lie at any path that a commit touches.
    if (rebased === "conflict" || merged === "conflict")
      return { obstacle: null, conflict: rebase("unverified", name), paths: touched };
    if (rebased === "doubt" || merged === "doubt") obstacle ??= rebase("unverified", name);
    else if (!sameEntry(rebased, merged)) obstacle ??= rebase("merge-commit", name);
  }
  return { obstacle, conflict: null, paths };
}

/** What the commits do to each path key, in order. `unordered` is a path that two side branches change: either could go first. */
async function readSteps(
  { trees }: Gate,
  comparison: Comparison,
  forkPoints: Commit[],
): Promise<{ steps: Map<string, RawChange[]>; unordered: Buffer | null }> {
  const commits = parentsFirst(comparison);
  const treeOf = new Map([...forkPoints, ...commits].map(({ id, tree }) => [id, tree]));
  const differences = await diffTrees(
    trees,
    commits.map(({ parents: [parent, merged], tree }) => [
      merged ? tree : parent ? (treeOf.get(parent) as Oid) : null,
      tree,
    ]),
  );
  const steps = new Map<string, RawChange[]>();
  // One bit for each commit, so that a commit's ancestors are a number.
  const ancestors = new Map<Oid, bigint>();
  const lastToChange = new Map<string, bigint>();
  for (const [index, { id, parents }] of commits.entries()) {
    const own = 1n << BigInt(index);
    const line = parents.reduce((bits, parent) => bits | (ancestors.get(parent) ?? 0n), own);
    ancestors.set(id, line);
    for (const change of (differences[index] as TreeDifference).changes) {
      const path = key(change.path);
      if (((lastToChange.get(path) ?? own) & line) === 0n) return { steps, unordered: change.path };
      lastToChange.set(path, own);
      const earlier = steps.get(path) ?? [];
      earlier.push(change);
      steps.set(path, earlier);
    }
  }
  return { steps, unordered: null };
}

export async function entriesAt({ trees }: Gate, tree: Oid, paths: Set<string>): Promise<Map<string, Entry | null>> {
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
