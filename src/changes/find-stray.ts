import { type Change, type Entry, pathBytes, pathKey, sameEntry } from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import { groupBy } from "../core/lists.ts";
import { entriesAt } from "./diff-trees.ts";
import { MAX_TEXT_MERGES, Merger } from "./merger.ts";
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
  objects: ObjectSource,
  base: Oid,
  landing: Change[],
  members: Proposed[],
): Promise<string[]> {
  const proposed = members.flatMap(({ changes }) => changes);
  const changed = new Set(landing.map(pathKey));
  const absent = proposed.filter((change) => !changed.has(pathKey(change)));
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
  objects: ObjectSource,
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
    if (!(await merger.gives(changes, before, after))) found.push(pathBytes(changes[0] as Change).toString());
    if (found.length === MAX_STRAY) break;
  }
  return found;
}

/**
 * Where a merge group's changes are not those of its pull requests: a path that none of them changes, or bytes that none
 * of them proposes. Those may be git's merge only where the base has the file, and it or two of them changed it apart.
 * A new file with other bytes has taken in the edits to a file that was moved there.
 */
function strayPaths(group: Change[], members: Change[]): string[] {
  const proposed = groupBy(members, pathKey);
  return group
    .filter((change) => {
      const all = proposed.get(pathKey(change));
      if (!all) return true;
      if (all.some(({ after }) => sameEntry(after, change.after))) return false;
      const first = all[0] as Change;
      // Each layer of a stack repeats the changes of those below it.
      const alike = all.every(({ before, after }) => sameEntry(before, change.before) && sameEntry(after, first.after));
      return alike || change.before === null;
    })
    .map((change) => pathBytes(change).toString());
}

/**
 * Of the changes at paths that the group leaves as they are, the paths where the base still has what a change replaces,
 * and none proposes that: one has been undone.
 */
function undonePaths(absent: Change[], base: Map<string, Entry | null>): string[] {
  return [...groupBy(absent, pathKey)].flatMap(([path, all]) => {
    const entry = base.get(path) ?? null;
    const undone = all.find(({ before }) => sameEntry(entry, before));
    return undone && !all.some(({ after }) => sameEntry(entry, after)) ? [pathBytes(undone).toString()] : [];
  });
}

/**
 * By path key, the changes that land one after another. A layer of a stack takes the place of the one below it, if it
 * shows what becomes of every path that that one changes.
 */
function inTurn(members: Proposed[]): Map<string, Change[]> {
  const shown = members.filter(({ changes }, index) => {
    const next = members[index + 1];
    const above = next?.layer && new Set(next.changes.map(pathKey));
    return !above || !changes.every((change) => above.has(pathKey(change)));
  });
  const landing = shown.flatMap(({ changes }) => changes);
  return groupBy(landing, pathKey);
}
