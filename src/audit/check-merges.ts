import { diffTree, entriesAt } from "../changes/diff-trees.ts";
import { type Merged, mergeTexts } from "../changes/merger.ts";
import type { ObjectSource } from "../changes/object-source.ts";
import type { Change, Entry } from "../core/action/pull-request-action.ts";
import {
  compareActions,
  type PullRequestAction,
  pathAt,
  pathBytes,
  pathKey,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import { isTextMerge, mergeEntries, type UpdateProof } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { BuiltIn } from "../core/policy/built-in-risk.ts";
import { unlimited } from "../core/policy/comparisons.ts";
import type { Contract } from "../core/policy/contract.ts";
import { classify } from "../core/verdict/risk.ts";
import { type Clone, orLacking } from "../git/clone.ts";
import { type CloneObjects, withObjects } from "../git/clone-objects.ts";
import type { Documents } from "./documents.ts";
import { insist } from "./flaw.ts";

/**
 * Insists that the proof leads from the one action to the other. Gives the paths whose blobs the clone lacks. That both
 * gave the same files on the base's tip is checked by the App alone.
 */
export async function checkCarryOver(
  { from, to, proof, builtIn }: EventOf<"carried-over">,
  { policy }: Contract,
  documents: Documents,
  clone: Clone | null,
): Promise<string[]> {
  const [earlier, later] = [documents.get<PullRequestAction>(from.digest), documents.get<PullRequestAction>(to.digest)];
  insist(policy.carry_over === "clean-merge", "it carries an approval over, which the policy does not allow");
  insist(earlier.kind === "pull_request" && earlier.base === later.base, "it carries an approval to another base");
  const classes = [earlier, later]
    .flatMap(({ changes }) => unlimited(() => classify(changes, policy, documents.get<BuiltIn>(builtIn))))
    .map((one) => one.class);
  insist(!classes.includes("critical"), "it carries over the approval of a CRITICAL proposal");
  const { added, dropped, changed } = compareActions(earlier, later);
  const { merges, absorbed } = documents.get<UpdateProof>(proof);
  const samePaths = added.length === 0 && dropped.length === (absorbed?.entries.length ?? 0);
  insist(samePaths, "it carries an approval to a change of other paths");

  const stated = merges.map((one) => JSON.stringify([one.path, one.base, one.ours, one.theirs, one.result]));
  const needed = changed.map(({ was, now }) =>
    JSON.stringify([pathBytes(now).toString(), was.before?.oid, now.before?.oid, was.after?.oid, now.after?.oid]),
  );
  const sameFiles = stated.sort().join() === needed.sort().join();
  insist(sameFiles, "its proof is not of the files in which the two actions differ");

  const lacking = absorbed ? await checkAbsorbed(dropped, absorbed, clone) : [];
  for (const { was, now } of changed) {
    const path = pathBytes(now).toString();
    const clean = await mergesTo(clone, [was.before, now.before, was.after], now.after);
    insist(clean !== false, `${JSON.stringify(path)} is not git's merge of the approved change onto the new base`);
    if (clean === "lacking") lacking.push(path);
  }
  return lacking;
}

/** Insists that the new base already had each change that left the proposal. Gives the paths that the clone cannot show. */
export async function checkAbsorbed(
  dropped: Change[],
  { onto, entries }: NonNullable<UpdateProof["absorbed"]>,
  clone: Clone | null,
): Promise<string[]> {
  const readBase = async (objects: CloneObjects): Promise<Map<string, Entry | null>> =>
    entriesAt(objects, (await objects.reader.commit(onto)).tree, new Set(dropped.map(pathKey)));
  const atBase = clone && (await orLacking(withObjects(clone.dir, readBase)));
  const lacking: string[] = [];
  for (const [index, change] of dropped.entries()) {
    const path = pathBytes(change).toString();
    const flaw = `it drops ${JSON.stringify(path)}, whose change the new base does not have`;
    const entry = entries[index]?.entry ?? null;
    insist(entries[index]?.path === path, flaw);
    if (atBase instanceof Map) insist(sameEntry(atBase.get(pathKey(change)) ?? null, entry), flaw);
    const contained = await mergesTo(clone, [change.before, entry, change.after], entry);
    insist(contained !== false, flaw);
    if (contained === "lacking" || atBase === "lacking") lacking.push(path);
  }
  return lacking;
}

/** Whether git's merge of one path gives `result`, for files of any size. With no clone, a merge of texts is taken on trust. */
async function mergesTo(
  clone: Clone | null,
  sides: Parameters<typeof mergeEntries>,
  result: Entry | null,
): Promise<boolean | "lacking"> {
  const isResult = (merged: Merged): boolean => typeof merged !== "string" && sameEntry(merged, result);
  const plain = mergeEntries(...sides);
  if (!isTextMerge(plain)) return isResult(plain);
  if (plain.mode !== result?.mode) return false;
  if (!clone) return true;
  const merging = withObjects(clone.dir, ({ texts }) => mergeTexts(texts, plain), Number.POSITIVE_INFINITY);
  return orLacking(merging.then(isResult));
}

export interface Finding {
  /** `merged`: the base had moved in some files, and git's merge of the approved change gives what landed. */
  kind: "exact" | "merged" | "lacking";
  /** The files that it is said of. None, for `lacking`, where the commits themselves are not there. */
  paths: string[];
}

/** Insists that what a merge put on the base is the approved change and nothing else, as far as the clone can tell. */
export function checkLanded(
  clone: Clone,
  merge: Pick<EventOf<"merged">, "commit" | "onto" | "tip" | "required">,
  approved: PullRequestAction,
): Promise<Finding> {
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
  const landed = new Map((await diffTree(objects, onto, tree)).changes.map((one) => [one.key, one]));
  const keys = new Set(approved.changes.map(pathKey));
  for (const key of landed.keys())
    insist(keys.has(key), `the commit ${commit} changes ${JSON.stringify(pathAt(key))}, which was not approved`);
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
