import type { Oid } from "../core/ids.ts";
import type { ListedCommits } from "./comparison-hint.ts";
import type { RepositoryConnection } from "./connection.ts";
import { type Commit, type Comparison, readAncestor } from "./read-comparison.ts";

/** An earlier merge base, and fork points that were shown to be its ancestors. That stays true for good. */
export interface Ancestry {
  mergeBase: Oid | null;
  forkPoints?: Oid[];
}

/**
 * The merge base is the fork point that descends from all the others. This finds it with one request at most, or gives
 * null.
 */
export async function findMergeBase(
  github: RepositoryConnection,
  listed: ListedCommits,
  known: Ancestry | null,
): Promise<Comparison | null> {
  const { base, forkPoints } = listed;
  const earlier = forkPoints.find(({ id }) => id === known?.mergeBase);
  const behind = new Set(earlier && known?.forkPoints);
  const [later, ...others] = forkPoints.filter((point) => point !== earlier && !behind.has(point.id));
  let mergeBase: Commit | undefined = forkPoints.find(({ id }) => id === base.id);
  if (!mergeBase && others.length === 0) {
    if (!earlier || !later) mergeBase = earlier ?? later;
    else if (await readAncestor(github, earlier.id, later.id)) mergeBase = later;
  }
  return mergeBase ? { ...listed, mergeBase } : null;
}
