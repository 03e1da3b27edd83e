import { type Change, type Entry, pathBytes, sameEntry } from "./action.ts";
import { pathKey } from "./compare-actions.ts";

/**
 * Where a merge group's changes are not those of its pull requests: a path that none of them changes, or other bytes
 * than the only one that changes it proposes. Where several do, or the base has, the bytes are git's merge.
 */
export function strayPaths(group: Change[], members: Change[][]): string[] {
  const proposed = new Map<string, Change[]>();
  for (const change of members.flat())
    proposed.set(pathKey(change), [...(proposed.get(pathKey(change)) ?? []), change]);
  return group
    .filter((change) => {
      const [only, ...others] = proposed.get(pathKey(change)) ?? [];
      return (
        !only || (others.length === 0 && sameEntry(only.before, change.before) && !sameEntry(only.after, change.after))
      );
    })
    .map((change) => pathBytes(change).toString());
}

/** The changes that only one pull request proposes, at paths that the group leaves as they are. */
export function absentChanges(group: Change[], members: Change[][]): Change[] {
  const changed = new Set(group.map(pathKey));
  const absent = new Map<string, Change | null>();
  for (const change of members.flat()) {
    const path = pathKey(change);
    if (!changed.has(path)) absent.set(path, absent.has(path) ? null : change);
  }
  return [...absent.values()].filter((change) => change !== null);
}

/** Of those, the paths where the base still has what the change replaces: a later pull request has undone it. */
export function undonePaths(absent: Change[], base: Map<string, Entry | null>): string[] {
  return absent
    .filter((change) => sameEntry(base.get(pathKey(change)) ?? null, change.before))
    .map((change) => pathBytes(change).toString());
}
