import { type Entry, pathAt, type RawChange, sameEdit, sameEntry } from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import { concat } from "../core/lists.ts";
import { each, filterEach, findEach, groupEach, type Steps } from "../core/steps.ts";
import type { Obstacle } from "../core/verdict/verdict.ts";
import { type ChangesAt, entriesAt, withChanges } from "./diff-trees.ts";
import { baseCommitsShaped, findDropped, firstTexts, pairCommits, shapeOf } from "./find-dropped.ts";
import { MAX_TEXT_MERGES, Merger } from "./merger.ts";
import type { CommitNode, CommitRange, ObjectSource, TreePair } from "./object-source.ts";
import { inTurns } from "./turns.ts";

export type Rebase = Extract<Obstacle, { code: "rebase-needed" }>;
type Cause = Rebase["cause"];

/** One commit of a branch, and what it changes. */
export interface Step extends CommitNode {
  /** A merge is compared with the parent that it takes from the base, or else with its first. */
  changes: RawChange[];
  /** The tree of that commit of the base. Null for any other step. */
  fromBase: Oid | null;
  /** The trees of the parents that `changes` says nothing about. Only a merge has any. */
  otherParents: Oid[];
}

export interface Replay {
  obstacle: Rebase | null;
  conflict: Rebase | null;
  /** The path keys whose entries on the base decided this. */
  paths: string[];
  /** The shapes of the commits. A commit on the base with one of them could change the answer. */
  shapes?: string[];
}

/** At one path key: the base's entry, what the commits that are replayed do, and what the digest says. */
interface Course {
  path: string;
  onto: Entry | null;
  changes: RawChange[];
  whole: RawChange | undefined;
}

export function rebase(cause: Cause, key: string | null): Rebase {
  return { code: "rebase-needed", cause, path: key && pathAt(key) };
}

/**
 * Compares a merge with a rebase merge, which applies every commit but the merges onto the base's tip. They can differ
 * with no merge commit too: of two commits that cancel out, the first does nothing once the base has the same edit.
 * Git also drops a commit whose patch the base has had. GitHub may or may not, so both ways have to land the digest.
 */
export async function replayCommits(
  objects: ObjectSource,
  range: CommitRange,
  steps: Step[],
  net: ChangesAt,
): Promise<Replay> {
  const unordered = await inTurns(findUnordered(steps));
  if (unordered !== null) return { obstacle: rebase("unverified", unordered), conflict: null, paths: [] };
  const commits = steps.flatMap(({ parents, changes }) => (parents.length < 2 && changes.length > 0 ? [changes] : []));
  const shapes = new Set(commits.map(shapeOf));
  // Without its only commit a branch lands nothing at all.
  if (commits.length < 2) shapes.clear();
  const pairs = shapes.size > 0 ? pairCommits(commits, await baseCommitsShaped(objects, range, shapes)) : [];
  const touched = (): string[] => [...new Set([...concat(commits).map(({ key }) => key), ...net.keys()])];

  const replay = async (applied: RawChange[][], cause: Cause): Promise<Replay> => {
    const courses = await readCourses(objects, range.base.tree, applied, net);
    await objects.texts.preload([...courses.flatMap(textsOf), ...firstTexts(pairs)].slice(0, 4 * MAX_TEXT_MERGES));
    const found = await follow(new Merger(objects), courses, cause);
    // Whatever stops GitHub from rebasing may lie at any path that a commit touches.
    return { ...found, paths: found.conflict ? touched() : courses.map(({ path }) => path), shapes: [...shapes] };
  };

  const all = await replay(commits, "merge-commit");
  if (all.obstacle) return all;
  const dropped = await findDropped(objects.texts, pairs);
  if (dropped === null) return { ...all, obstacle: rebase("unverified", null) };
  if (dropped.size === 0) return all;
  const kept = commits.filter((commit) => !dropped.has(commit));
  const rest = await replay(kept, "dropped");
  return { ...rest, conflict: all.conflict ?? rest.conflict, paths: touched() };
}

/** The paths at which the commits do anything but make the digest's change in one go. */
async function readCourses(
  objects: ObjectSource,
  base: Oid,
  commits: RawChange[][],
  net: ChangesAt,
): Promise<Course[]> {
  const byPath = await inTurns(roundabout(concat(commits), net));
  const paths = [...byPath.keys()];
  const atBase = await entriesAt(objects, base, new Set(paths));
  return paths.map((path) => ({
    path,
    onto: atBase.get(path) ?? null,
    changes: byPath.get(path) ?? [],
    whole: net.get(path),
  }));
}

/** The changes at each path where they are not just the one that the digest has. */
function* roundabout(changes: RawChange[], net: ChangesAt): Steps<Map<string, RawChange[]>> {
  const direct = new Map<string, boolean>();
  yield* each(changes, (change) => {
    const whole = net.get(change.key);
    direct.set(change.key, !direct.has(change.key) && whole !== undefined && sameEdit(change, whole));
  });
  const byPath = yield* groupEach(yield* filterEach(changes, ({ key }) => !direct.get(key)), ({ key }) => key);
  yield* each(net.keys(), (key) => direct.has(key) || byPath.set(key, []));
  return byPath;
}

function textsOf({ onto, changes, whole }: Course): (Entry | null)[] {
  if (!changes[0] || sameEntry(changes[0].before, onto)) return [];
  return [onto, ...changes.flatMap(({ before, after }) => [before, after]), whole?.after ?? null];
}

async function follow(merger: Merger, courses: Course[], cause: Cause): Promise<Pick<Replay, "obstacle" | "conflict">> {
  let obstacle: Rebase | null = null;
  for (const { path, onto, changes, whole } of courses) {
    const rebased = await merger.apply(changes, onto);
    const merged = rebased === "conflict" ? rebased : await merger.apply(whole ? [whole] : [], onto);
    // Dropping a commit can be just what lets git rebase a branch that cannot be merged.
    if (rebased === "conflict" || (merged === "conflict" && cause !== "dropped"))
      return { obstacle: null, conflict: rebase("unverified", path) };
    if (rebased === "doubt" || merged === "doubt") obstacle ??= rebase("unverified", path);
    else if (merged === "conflict" || !sameEntry(rebased, merged)) obstacle ??= rebase(cause, path);
  }
  return { obstacle, conflict: null };
}

/** A path that two side branches change: a rebase could take either first. */
function* findUnordered(steps: Step[]): Steps<string | null> {
  if (steps.every(({ parents }) => parents.length < 2)) return null;
  // One bit for each commit, so that a commit's ancestors are a number.
  const ancestors = new Map<Oid, bigint>();
  const lastToChange = new Map<string, bigint>();
  for (const [index, { id, parents, changes }] of steps.entries()) {
    const own = 1n << BigInt(index);
    const line = parents.reduce((bits, parent) => bits | (ancestors.get(parent) ?? 0n), own);
    ancestors.set(id, line);
    const clash = yield* findEach(parents.length < 2 ? changes : [], ({ key }) => {
      const last = lastToChange.get(key) ?? own;
      lastToChange.set(key, own);
      return (last & line) === 0n;
    });
    if (clash) return clash.key;
  }
  return null;
}

/** What each commit of the branch does, parents first. */
export async function readSteps(
  objects: ObjectSource,
  range: CommitRange,
  forkPoints: CommitNode[],
  net: ChangesAt,
): Promise<Step[]> {
  const commits = parentsFirst(range);
  const treeOf = new Map([...forkPoints, ...commits].map(({ id, tree }) => [id, tree]));
  const onBase = new Set(forkPoints.map(({ id }) => id));
  const steps = commits.map(({ id, tree, parents }) => {
    const merged = parents.length > 1 ? parents.findLast((parent) => onBase.has(parent)) : undefined;
    const parentTrees = [...new Set([merged ?? [], parents].flat())].map((parent) => treeOf.get(parent) as Oid);
    const [before = null, ...otherParents] = parentTrees;
    return { id, tree, parents, trees: [before, tree] as TreePair, fromBase: merged ? before : null, otherParents };
  });
  return withChanges(objects, steps, undefined, net);
}

/** GitHub lists commits by date, which their author chooses. */
export function parentsFirst<C extends CommitNode>({ commits, head }: CommitRange<C>): C[] {
  const unvisited = new Map(commits.map((commit) => [commit.id, commit]));
  const ordered: C[] = [];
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
