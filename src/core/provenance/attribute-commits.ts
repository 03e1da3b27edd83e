import type { Oid } from "../ids.ts";
import type { Push } from "./trail.ts";

interface Linked {
  id: Oid;
  parents: Oid[];
}

/**
 * The push that first brought each of these commits to the repository, or null for one that was there before any of
 * them. `pushes` come oldest first, and `known` are heads whose history needs no attributing.
 */
export function attributeCommits(commits: Linked[], pushes: Push[], known: Oid[] = []): Map<Oid, Push | null> {
  const parentsOf = new Map(commits.map(({ id, parents }) => [id, parents]));
  const firstPush = new Map<Oid, Push | null>();
  const reach = (head: Oid, push: Push | null): void => {
    const due = [head];
    for (const id of due) {
      const parents = firstPush.has(id) ? undefined : parentsOf.get(id);
      if (!parents) continue;
      firstPush.set(id, push);
      due.push(...parents);
    }
  };
  for (const head of known) reach(head, null);
  for (const push of pushes) {
    if (push.before !== push.after) reach(push.before, null);
    reach(push.after, push);
  }
  return firstPush;
}

/** Those of the commits that a head has, itself included. */
export function historyOf(head: Oid, commits: Linked[]): Set<Oid> {
  return new Set(attributeCommits(commits, [], [head]).keys());
}
