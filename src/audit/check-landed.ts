import { diffTree, entriesAt } from "../changes/diff-trees.ts";
import type { ObjectSource } from "../changes/object-source.ts";
import {
  type Change,
  type Entry,
  keyOf,
  type PullRequestAction,
  pathBytes,
  pathKey,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import type { Oid } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { type Clone, orLacking } from "../git/clone.ts";
import { withObjects } from "../git/clone-objects.ts";
import { mergesTo } from "./check-carry-over.ts";
import { insist } from "./flaw.ts";

export interface Finding {
  /** `merged`: the base had moved in some files, and git's merge of the approved change gives what landed. */
  kind: "exact" | "merged" | "lacking";
  /** The files that it is said of. None, for `lacking`, where the commits themselves are not there. */
  paths: string[];
}

/** Insists that what a merge put on the base is the approved change and nothing else, as far as the clone can tell. */
export function checkLanded(clone: Clone, merge: EventOf<"merged">, approved: PullRequestAction): Promise<Finding> {
  return withObjects(clone.dir, async (objects) => {
    const trees: Oid[] = [];
    for (const needed of [merge.commit, merge.onto, merge.tip]) {
      const found = await orLacking(objects.reader.commit(needed));
      if (found !== "lacking" && (await orLacking(objects.trees.load([found.tree]))) !== "lacking")
        trees.push(found.tree);
      else {
        // A branch that no rule protects may since have been squashed and deleted.
        insist(
          !clone.whole || !merge.required,
          `the clone has no commit ${needed}. Fetch ${approved.base}; if it still lacks it, that branch was rewritten`,
        );
        return { kind: "lacking", paths: [] };
      }
    }
    const descends = !clone.whole || (await objects.history.ancestor(merge.onto, merge.commit)) !== null;
    insist(descends, `the commit ${merge.commit} does not build on ${merge.onto}`);
    return compareTrees(clone, objects, merge.commit, trees as [Oid, Oid, Oid], approved);
  });
}

async function compareTrees(
  clone: Clone,
  objects: ObjectSource,
  commit: Oid,
  [tree, onto, tip]: [Oid, Oid, Oid],
  approved: PullRequestAction,
): Promise<Finding> {
  const landed = new Map((await diffTree(objects, onto, tree)).changes.map((one) => [keyOf(one.path), one]));
  const keys = new Set(approved.changes.map(pathKey));
  for (const [key, { path }] of landed)
    insist(keys.has(key), `the commit ${commit} changes ${JSON.stringify(path.toString())}, which was not approved`);
  const unchanged = await entriesAt(objects, onto, new Set([...keys].filter((key) => !landed.has(key))));
  const outcome = (change: Change): { before: Entry | null; after: Entry | null } => {
    const entry = unchanged.get(pathKey(change)) ?? null;
    return landed.get(pathKey(change)) ?? { before: entry, after: entry };
  };
  const moved = approved.changes.filter((change) => !sameEntry(change.before, outcome(change).before));
  const atTip = await entriesAt(objects, tip, new Set(moved.map(pathKey)));

  const paths = { merged: [] as string[], lacking: [] as string[] };
  for (const change of approved.changes) {
    const { before, after } = outcome(change);
    const path = pathBytes(change).toString();
    // A layer of a stack was approved together with those below it, which landed in the same push.
    const found = [before, atTip.get(pathKey(change)) ?? null];
    if (sameEntry(after, change.after) && found.some((entry) => sameEntry(entry, change.before))) continue;
    const clean = await mergesTo(clone, [change.before, before, change.after], after);
    insist(
      clean !== false,
      `the commit ${commit} has neither the approved ${JSON.stringify(path)} nor git's merge of it onto the base`,
    );
    paths[clean === "lacking" ? "lacking" : "merged"].push(path);
  }
  if (paths.lacking.length > 0) return { kind: "lacking", paths: paths.lacking };
  return { kind: paths.merged.length > 0 ? "merged" : "exact", paths: paths.merged };
}
