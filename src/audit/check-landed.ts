import { type Change, type Entry, type PullRequestAction, pathBytes, sameEntry } from "../core/action/action.ts";
import { keyOf, pathKey } from "../core/action/compare-actions.ts";
import { isTextMerge, mergeEntries } from "../core/action/merge-entries.ts";
import { Oid } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import { mergeInClone } from "../git/merge-in-clone.ts";
import type { Clone } from "../git/open-clone.ts";
import { readChanges } from "../git/read-changes.ts";
import { readEntries } from "../git/read-entries.ts";
import { runGit } from "../git/run-git.ts";
import { insist } from "./flaw.ts";

export interface Finding {
  /** `merged`: the base had moved in some files, and git's merge of the approved change gives what landed. */
  kind: "exact" | "merged" | "lacking";
  /** The files that it is said of. None, for `lacking`, where the commits themselves are not there. */
  paths: string[];
}

/** Insists that what a merge put on the base is the approved change and nothing else, as far as the clone can tell. */
export async function checkLanded(
  clone: Clone,
  merge: EventOf<"merged">,
  approved: PullRequestAction,
): Promise<Finding> {
  const { dir } = clone;
  const [commit, onto, tip] = [merge.commit, merge.onto, merge.tip].map((oid) => Oid.parse(oid)) as [Oid, Oid, Oid];
  for (const needed of [commit, onto, tip]) {
    if ((await runGit(dir, ["cat-file", "-e", `${needed}^{tree}`], [1, 128])).status === 0) continue;
    // A branch that no rule protects may since have been squashed and deleted.
    insist(
      !clone.whole || !merge.required,
      `the clone has no commit ${needed}. Fetch ${approved.base}; if it still lacks it, that branch was rewritten`,
    );
    return { kind: "lacking", paths: [] };
  }
  const descends = !clone.whole || (await runGit(dir, ["merge-base", "--is-ancestor", onto, commit], [1])).status === 0;
  insist(descends, `the commit ${commit} does not build on ${onto}`);

  const landed = new Map((await readChanges(dir, onto, commit)).map((one) => [keyOf(one.path), one]));
  const keys = new Set(approved.changes.map(pathKey));
  for (const [key, { path }] of landed)
    insist(keys.has(key), `the commit ${commit} changes ${JSON.stringify(path.toString())}, which was not approved`);
  const unchanged = await readEntries(
    dir,
    onto,
    [...keys].filter((key) => !landed.has(key)),
  );
  const outcome = (change: Change): { before: Entry | null; after: Entry | null } => {
    const entry = unchanged.get(pathKey(change)) ?? null;
    return landed.get(pathKey(change)) ?? { before: entry, after: entry };
  };
  const moved = approved.changes.filter((change) => !sameEntry(change.before, outcome(change).before));
  const atTip = await readEntries(dir, tip, tip === onto ? [] : moved.map(pathKey));

  const paths = { merged: [] as string[], lacking: [] as string[] };
  for (const change of approved.changes) {
    const { before, after } = outcome(change);
    const path = pathBytes(change).toString();
    // A layer of a stack was approved together with those below it, which landed in the same push.
    const found = [before, ...(atTip.has(pathKey(change)) ? [atTip.get(pathKey(change)) ?? null] : [])];
    if (sameEntry(after, change.after) && found.some((entry) => sameEntry(entry, change.before))) continue;
    const plain = mergeEntries(change.before, before, change.after);
    const expected = isTextMerge(plain) ? await mergeInClone(dir, plain) : plain;
    insist(
      expected === "lacking" || (expected !== "conflict" && sameEntry(expected, after)),
      `the commit ${commit} has neither the approved ${JSON.stringify(path)} nor git's merge of it onto the base`,
    );
    paths[expected === "lacking" ? "lacking" : "merged"].push(path);
  }
  if (paths.lacking.length > 0) return { kind: "lacking", paths: paths.lacking };
  return { kind: paths.merged.length > 0 ? "merged" : "exact", paths: paths.merged };
}
