import { entriesAt } from "../changes/diff-trees.ts";
import { type Merged, mergeTexts } from "../changes/merger.ts";
import type { Change, Entry } from "../core/action/pull-request-action.ts";
import {
  compareActions,
  type PullRequestAction,
  pathBytes,
  pathKey,
  sameEntry,
} from "../core/action/pull-request-action.ts";
import { isTextMerge, mergeEntries, type UpdateProof } from "../core/action/tree.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { BuiltIn } from "../core/policy/built-in-risk.ts";
import type { Contract } from "../core/policy/contract.ts";
import { classify } from "../core/verdict/risk.ts";
import { type Clone, orLacking } from "../git/clone.ts";
import { type CloneObjects, withObjects } from "../git/clone-objects.ts";
import type { Documents } from "./documents.ts";
import { insist } from "./flaw.ts";

/** Insists that the proof leads from the one action to the other. Gives the paths whose blobs the clone lacks. */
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
    .flatMap(({ changes }) => classify(changes, policy, documents.get<BuiltIn>(builtIn)))
    .map((one) => one.class);
  insist(!classes.includes("critical"), "it carries over the approval of a CRITICAL proposal");
  const { added, dropped, changed } = compareActions(earlier, later);
  const { merges, absorbed } = documents.get<UpdateProof>(proof);
  insist(
    added.length === 0 && dropped.length === (absorbed?.entries.length ?? 0),
    "it carries an approval to a change of other paths",
  );

  const stated = merges.map(({ path, base, ours, theirs, result }) =>
    JSON.stringify([path, base, ours, theirs, result]),
  );
  const needed = changed.map(({ was, now }) =>
    JSON.stringify([pathBytes(now).toString(), was.before?.oid, now.before?.oid, was.after?.oid, now.after?.oid]),
  );
  insist(
    stated.sort().join() === needed.sort().join(),
    "its proof is not of the files in which the two actions differ",
  );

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
export async function mergesTo(
  clone: Clone | null,
  sides: Parameters<typeof mergeEntries>,
  result: Entry | null,
): Promise<boolean | "lacking"> {
  const isResult = (merged: Merged): boolean => typeof merged !== "string" && sameEntry(merged, result);
  const plain = mergeEntries(...sides);
  if (!isTextMerge(plain)) return isResult(plain);
  if (plain.mode !== result?.mode) return false;
  if (!clone) return true;
  return orLacking(
    withObjects(clone.dir, ({ texts }) => mergeTexts(texts, plain), Number.POSITIVE_INFINITY).then(isResult),
  );
}
