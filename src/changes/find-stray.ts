import { type Change, type Entry, pathBytes, sameEntry } from "../core/action/action.ts";
import { pathKey } from "../core/action/compare-actions.ts";
import { absentChanges, inTurn, strayPaths, undonePaths } from "../core/action/stray-paths.ts";
import type { Oid } from "../core/ids.ts";
import { entriesAt } from "./diff-trees.ts";
import { MAX_TEXT_MERGES, type Merged, Merger } from "./merger.ts";
import type { ObjectSource } from "./object-source.ts";

/** One more than a check lists, so that it can say that there are more. */
const MAX_STRAY = 11;

/** What one of a merge group's pull requests shows. */
export interface Proposed {
  changes: Change[];
  layer: boolean;
  governed: boolean;
}

/** The paths at which a merge group, which makes the changes `landing` to the tree `base`, is not its pull requests. */
export async function findStray(
  objects: Pick<ObjectSource, "trees" | "texts">,
  base: Oid,
  landing: Change[],
  members: Proposed[],
): Promise<string[]> {
  const proposed = members.map(({ changes }) => changes);
  const absent = absentChanges(landing, proposed);
  const atBase = await entriesAt(objects, base, new Set(absent.map(pathKey)));
  const plain = [...strayPaths(landing, proposed), ...undonePaths(absent, atBase)];
  if (plain.length > 0 || !members.some(({ governed }) => governed)) return plain.slice(0, MAX_STRAY);
  return findUnmerged(objects, landing, atBase, members);
}

/**
 * Where the group differs from each pull request's change merged in turn. Git goes by history, and a pull request that
 * holds another's commit, or a copy of it, can take that commit's lines out again without showing any of them.
 */
async function findUnmerged(
  objects: Pick<ObjectSource, "trees" | "texts">,
  landing: Change[],
  atBase: Map<string, Entry | null>,
  members: Proposed[],
): Promise<string[]> {
  const landed = new Map(landing.map((change) => [pathKey(change), change]));
  const paths = [...inTurn(members)].map(([key, changes]) => {
    const unchanged = atBase.get(key) ?? null;
    const { before, after } = landed.get(key) ?? { before: unchanged, after: unchanged };
    return { before, after, changes };
  });
  const wanted = paths
    .filter(({ before, changes }) => changes.length > 1 || changes.some((one) => !sameEntry(one.before, before)))
    .flatMap(({ before, changes }) => [before, ...changes.flatMap((one) => [one.before, one.after])]);
  await objects.texts.preload(wanted.slice(0, 3 * MAX_TEXT_MERGES));
  const merger = new Merger(objects);
  const found: string[] = [];
  for (const { before, after, changes } of paths) {
    let merged: Merged = before;
    for (const one of changes)
      if (typeof merged !== "string") merged = await merger.merge(one.before, merged, one.after);
    if (typeof merged === "string" || !sameEntry(merged, after)) found.push(pathBytes(changes[0] as Change).toString());
    if (found.length === MAX_STRAY) break;
  }
  return found;
}
