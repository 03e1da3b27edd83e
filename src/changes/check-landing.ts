import type { RawChange } from "../core/action/pull-request-action.ts";
import { digest } from "../core/digest.ts";
import { TooLarge, unless } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Landing } from "../core/provenance/reading.ts";
import { each, findEach, indexEach, type Steps } from "../core/steps.ts";
import { diffTree, directoriesOf, entriesAt, type TreeDifference } from "./diff-trees.ts";
import { findHidden } from "./find-hidden.ts";
import type { CommitNode, CommitRange, ObjectSource } from "./object-source.ts";
import { type Rebase, type Replay, readSteps, rebase, replayCommits } from "./replay-commits.ts";
import { inTurns } from "./turns.ts";

const MAX_FORK_POINTS = 200;
const MAX_WATCHED_PATHS = 1000;

/** What the answer depends on besides the commits. `drafts` are those of the reading before. */
export interface Terms extends Pick<Landing, "drafts"> {
  rebaseMergeAllowed: boolean;
  mergeCommitAllowed: boolean;
  policy: Policy;
  digest: Digest;
}

type Findings = Replay & Pick<Landing, "drafts">;

const CLEAR: Findings = { obstacle: null, conflict: null, paths: [] };
const UNVERIFIED: Findings = { ...CLEAR, obstacle: rebase("unverified", null) };
const MAYBE_MOVED: Findings = { ...CLEAR, obstacle: rebase("moved", null) };

/** Whether every merge method that the repository allows would land what the digest says, and hide nothing CRITICAL. */
export async function checkLanding(
  objects: ObjectSource,
  range: CommitRange,
  proposed: TreeDifference,
  terms: Terms,
): Promise<Landing> {
  const forkPoints = await readForkPoints(objects, range);
  if (forkPoints === null) return { obstacle: { code: "ambiguous-merge-base" }, conflict: null };
  const { obstacle: moved } = (await unless(["too-large"], findMoved(objects, range, proposed))) ?? MAYBE_MOVED;
  const { paths: replayed, ...found } =
    (await unless(["too-large"], checkCommits(objects, range, forkPoints, proposed.changes, terms, moved))) ??
    UNVERIFIED;
  const landing = { ...found, forkPoints: forkPoints.map(({ id }) => id) };
  const deleted = proposed.changes.filter(({ after }) => after === null).map(({ key }) => key);
  const paths = [...new Set([replayed, deleted].flatMap((some) => some.slice(0, MAX_WATCHED_PATHS + 1)))];
  if (Math.max(paths.length, found.shapes?.length ?? 0) > MAX_WATCHED_PATHS)
    return { ...landing, shapes: [], watched: "everything" };
  if (paths.length === 0) return landing;
  return { ...landing, watched: { paths, entries: await digestEntries(objects, range.base.tree, paths) } };
}

/** A merge commit and a rebase merge both put the branch's commits on the base. Only a squash does not. */
async function checkCommits(
  objects: ObjectSource,
  range: CommitRange,
  forkPoints: CommitNode[],
  changes: RawChange[],
  { rebaseMergeAllowed, mergeCommitAllowed, policy, digest, drafts: earlier }: Terms,
  moved: Rebase | null,
): Promise<Findings> {
  const lone = range.commits.length < 2 && range.head.parents.length < 2;
  if (lone) return { ...CLEAR, obstacle: moved, drafts: { of: digest, versions: [] } };
  if (!rebaseMergeAllowed && !mergeCommitAllowed) return { ...CLEAR, obstacle: moved };
  const net = await inTurns(indexEach(changes, ({ key }) => key));
  const steps = await readSteps(objects, range, forkPoints, net);
  const { hidden, drafts } = await findHidden(objects, steps, { digest, net }, policy, earlier);
  const obstacle = hidden === null ? moved : rebase("hidden", hidden);
  if (obstacle || !rebaseMergeAllowed) return { ...CLEAR, obstacle, drafts };
  return { ...((await unless(["too-large"], replayCommits(objects, range, steps, net))) ?? UNVERIFIED), drafts };
}

/** Whether a base with this tree calls for another look. */
export async function landingOutdated(objects: ObjectSource, { watched }: Landing, tree: Oid): Promise<boolean> {
  if (watched === undefined) return false;
  return watched === "everything" || (await digestEntries(objects, tree, watched.paths)) !== watched.entries;
}

async function digestEntries(objects: ObjectSource, tree: Oid, paths: string[]): Promise<Digest> {
  return digest([...(await entriesAt(objects, tree, new Set(paths)))]);
}

/** The base's commits that the branch builds on. Null if one is no ancestor of the merge base, which then has a twin. */
export async function readForkPoints(objects: ObjectSource, range: CommitRange): Promise<CommitNode[] | null> {
  const { commits, mergeBase, forkPoints } = range;
  if (forkPoints) return forkPoints;
  const known = new Set([mergeBase.id, ...commits.map(({ id }) => id)]);
  const others = new Set(commits.flatMap(({ parents }) => parents).filter((id) => !known.has(id)));
  if (others.size > MAX_FORK_POINTS) throw new TooLarge(MAX_FORK_POINTS, "merges from the base branch");
  const points = [mergeBase];
  for (const id of others) {
    const ancestor = await objects.history.ancestor(id, mergeBase.id);
    if (ancestor === null) return null;
    points.push(ancestor);
  }
  return points;
}

/** Git follows a file or a folder that the other side moved, and would land the change at a path that nobody approved. */
async function findMoved(objects: ObjectSource, range: CommitRange, proposed: TreeDifference): Promise<Findings> {
  if (proposed.changes.length === 0 || range.mergeBase.tree === range.base.tree) return CLEAR;
  // Nothing that the base did elsewhere can matter, however much that is.
  const watched = new Set(proposed.removedDirectories);
  await inTurns(each(proposed.changes, ({ key }) => watched.add(key)));
  const since = await diffTree(objects, range.mergeBase.tree, range.base.tree, watched);
  const follower = await inTurns(findFollower(proposed, since));
  return follower ? { ...CLEAR, obstacle: rebase("moved", follower.key) } : CLEAR;
}

function* findFollower(proposed: TreeDifference, since: TreeDifference): Steps<RawChange | undefined> {
  const onBase = yield* indexEach(since.changes, ({ key }) => key);
  const deletedByOne = ({ key, after }: RawChange): boolean =>
    onBase.has(key) && (after === null) !== (onBase.get(key)?.after === null);
  return (
    (yield* findEach(proposed.changes, deletedByOne)) ??
    // The base can take a folder away in one push and put it elsewhere in the next.
    (yield* addedToRemovedDirectory(proposed, since)) ??
    (proposed.changes.some(({ before }) => before === null)
      ? yield* addedToRemovedDirectory(since, proposed)
      : undefined)
  );
}

function* addedToRemovedDirectory(adder: TreeDifference, mover: TreeDifference): Steps<RawChange | undefined> {
  if (mover.removedDirectories.length === 0) return undefined;
  const removed = new Set(mover.removedDirectories);
  return yield* findEach(
    adder.changes,
    ({ key, before }) => before === null && directoriesOf(key).some((one) => removed.has(one)),
  );
}
