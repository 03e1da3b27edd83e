import { type Change, pathBytes, sameEntry } from "./action.ts";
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
