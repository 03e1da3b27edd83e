import { type Change, type Entry, pathBytes, sameEntry } from "./action.ts";
import { pathKey } from "./compare-actions.ts";

/**
 * Where a merge group's changes are not those of its pull requests: a path that none of them changes, or bytes that none
 * of them proposes. Those may be git's merge only where the base has the file, and it or two of them changed it apart.
 * A new file with other bytes has taken in the edits to a file that was moved there.
 */
export function strayPaths(group: Change[], members: Change[][]): string[] {
  const proposed = byPath(members.flat());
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

/** The pull requests' changes at paths that the group leaves as they are. */
export function absentChanges(group: Change[], members: Change[][]): Change[] {
  const changed = new Set(group.map(pathKey));
  return members.flat().filter((change) => !changed.has(pathKey(change)));
}

/** Of those, the paths where the base still has what a change replaces, and none proposes that: one has been undone. */
export function undonePaths(absent: Change[], base: Map<string, Entry | null>): string[] {
  return [...byPath(absent)].flatMap(([path, all]) => {
    const entry = base.get(path) ?? null;
    const undone = all.find(({ before }) => sameEntry(entry, before));
    return undone && !all.some(({ after }) => sameEntry(entry, after)) ? [pathBytes(undone).toString()] : [];
  });
}

/**
 * By path key, the changes that land one after another. A layer of a stack takes the place of the one below it, if it
 * shows what becomes of every path that that one changes.
 */
export function inTurn(members: { changes: Change[]; layer: boolean }[]): Map<string, Change[]> {
  const shown = members.filter(({ changes }, index) => {
    const next = members[index + 1];
    const above = next?.layer && new Set(next.changes.map(pathKey));
    return !above || !changes.every((change) => above.has(pathKey(change)));
  });
  return byPath(shown.flatMap(({ changes }) => changes));
}

function byPath(changes: Change[]): Map<string, Change[]> {
  const found = new Map<string, Change[]>();
  for (const change of changes) found.set(pathKey(change), [...(found.get(pathKey(change)) ?? []), change]);
  return found;
}
