import { type PullRequestAction, pathBytes, sameEntry } from "../core/action/action.ts";
import { compareActions } from "../core/action/compare-actions.ts";
import { isTextMerge, mergeEntries, type UpdateProof } from "../core/action/merge-entries.ts";
import type { EventOf } from "../core/ledger/events.ts";
import type { BuiltIn } from "../core/policy/built-in.ts";
import type { Contract } from "../core/policy/contract.ts";
import { classify } from "../core/verdict/risk.ts";
import { mergeInClone } from "../git/merge-in-clone.ts";
import type { Clone } from "../git/open-clone.ts";
import { checkAbsorbed } from "./check-absorbed.ts";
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
    const plain = mergeEntries(was.before, now.before, was.after);
    const flaw = `${JSON.stringify(path)} is not git's merge of the approved change onto the new base`;
    if (isTextMerge(plain)) insist(plain.mode === now.after?.mode, flaw);
    const merged = isTextMerge(plain) ? (clone ? await mergeInClone(clone.dir, plain) : now.after) : plain;
    if (merged === "lacking") lacking.push(path);
    else insist(merged !== "conflict" && sameEntry(merged, now.after), flaw);
  }
  return lacking;
}
