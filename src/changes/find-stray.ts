import {
  type Change,
  type Edit,
  type Entry,
  pathBytes,
  pathKey,
  sameEdit,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import { concat } from "../core/lists.ts";
import { each, filterEach, groupEach, indexEach, type Steps } from "../core/steps.ts";
import { entriesAt } from "./diff-trees.ts";
import { MAX_TEXT_MERGES, Merger } from "./merger.ts";
import type { ObjectSource } from "./object-source.ts";
import { inTurns } from "./turns.ts";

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
  const proposed = concat(members.map(({ changes }) => changes));
  const landed = await inTurns(indexEach(landing, pathKey));
  const left = await inTurns(filterEach(proposed, (change) => !landed.has(pathKey(change))));
  const absent = await inTurns(groupEach(left, pathKey));
  const atBase = await entriesAt(objects, base, new Set(absent.keys()));
  const plain = [...(await inTurns(strayChanges(landing, proposed))), ...undoneChanges(absent, atBase)];
  if (plain.length > 0 || !members.some(({ governed }) => governed)) return plain.slice(0, MAX_STRAY).map(nameOf);
  return findUnmerged(objects, landed, atBase, members);
}

function nameOf(change: Change): string {
  return pathBytes(change).toString();
}

/**
 * Where the group differs from each pull request's change merged in turn. Git goes by history, and a pull request that
 * holds another's commit, or a copy of it, can take that commit's lines out again without showing any of them.
 */
async function findUnmerged(
  objects: ObjectSource,
  landed: Map<string, Change>,
  atBase: Map<string, Entry | null>,
  members: Proposed[],
): Promise<string[]> {
  const paths: (Edit & { changes: Change[] })[] = [];
  const collecting = each(await inTurns(landingOrder(members)), ([key, changes]) => {
    const unchanged = atBase.get(key) ?? null;
    const { before, after } = landed.get(key) ?? { before: unchanged, after: unchanged };
    // Where the group makes one pull request's change as it is, there is nothing to merge.
    if (changes.length > 1 || !sameEdit(changes[0] as Change, { before, after }))
      paths.push({ before, after, changes });
  });
  await inTurns(collecting);
  const wanted = paths
    .filter(({ before, changes }) => changes.length > 1 || changes.some((one) => !sameEntry(one.before, before)))
    .slice(0, MAX_TEXT_MERGES)
    .flatMap(({ before, changes }) => [before, ...changes.flatMap((one) => [one.before, one.after])]);
  await objects.texts.preload(wanted.slice(0, 3 * MAX_TEXT_MERGES));
  const merger = new Merger(objects);
  const found: string[] = [];
  for (const { before, after, changes } of paths) {
    if (!(await merger.gives(changes, before, after))) found.push(nameOf(changes[0] as Change));
    if (found.length === MAX_STRAY) break;
  }
  return found;
}

/**
 * Where a merge group's changes are not those of its pull requests: a path that none of them changes, or bytes that none
 * of them proposes. Those may be git's merge only where the base has the file, and it or two of them changed it apart.
 * A new file with other bytes has taken in the edits to a file that was moved there.
 */
function* strayChanges(group: Change[], members: Change[]): Steps<Change[]> {
  const proposed = yield* groupEach(members, pathKey);
  return yield* filterEach(group, (change) => {
    const all = proposed.get(pathKey(change));
    if (!all) return true;
    if (all.some(({ after }) => sameEntry(after, change.after))) return false;
    const first = all[0] as Change;
    // Each layer of a stack repeats the changes of those below it.
    const alike = all.every(({ before, after }) => sameEntry(before, change.before) && sameEntry(after, first.after));
    return alike || change.before === null;
  });
}

/**
 * Of the changes at paths that the group leaves as they are, the paths where the base still has what a change replaces,
 * and none proposes that: one has been undone.
 */
function undoneChanges(absent: Map<string, Change[]>, base: Map<string, Entry | null>): Change[] {
  return [...absent].flatMap(([path, all]) => {
    const entry = base.get(path) ?? null;
    const undone = all.find(({ before }) => sameEntry(entry, before));
    return undone && !all.some(({ after }) => sameEntry(entry, after)) ? [undone] : [];
  });
}

/**
 * By path key, the changes that land one after another. A layer of a stack takes the place of the one below it, if it
 * shows what becomes of every path that that one changes.
 */
function* landingOrder(members: Proposed[]): Steps<Map<string, Change[]>> {
  const shown: Change[][] = [];
  for (const [index, { changes }] of members.entries()) {
    const next = members[index + 1];
    const above = next?.layer && (yield* indexEach(next.changes, pathKey));
    if (!above || !changes.every((change) => above.has(pathKey(change)))) shown.push(changes);
  }
  return yield* groupEach(concat(shown), pathKey);
}
