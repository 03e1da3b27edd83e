import { type Change, type PullRequestAction, pathBytes, sameEntry } from "./action.ts";

export interface ActionDifference {
  added: Change[];
  dropped: Change[];
  changed: { was: Change; now: Change }[];
}

/** A path as a map key, with one character for each byte. */
export function keyOf(path: Buffer): string {
  return path.toString("latin1");
}

export function pathKey(change: Change): string {
  return keyOf(pathBytes(change));
}

/** How one version of a proposal differs from another. */
export function compareActions(earlier: PullRequestAction, later: PullRequestAction): ActionDifference {
  const remaining = new Map(earlier.changes.map((change) => [pathKey(change), change]));
  const added: Change[] = [];
  const changed: ActionDifference["changed"] = [];
  for (const now of later.changes) {
    const key = pathKey(now);
    const was = remaining.get(key);
    remaining.delete(key);
    if (!was) added.push(now);
    else if (!sameEntry(was.before, now.before) || !sameEntry(was.after, now.after)) changed.push({ was, now });
  }
  return { added, dropped: [...remaining.values()], changed };
}
