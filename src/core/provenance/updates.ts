import type { PullRequestAction } from "../action/pull-request-action.ts";
import type { Digest, Oid } from "../ids.ts";
import type { Policy } from "../policy/policy.ts";
import type { Steps } from "../steps.ts";
import { classifying } from "../verdict/risk.ts";
import { type Compared, historyOf, type Linked } from "./attribute-commits.ts";
import { isNoCommit, type Push } from "./trail.ts";

/** What the proof of an update may ask. Null is for a head that cannot be read, and nothing is proved of that. */
export interface UpdateLookups {
  comparison(head: Oid): Compared | null;
  digest(head: Oid): Digest | null;
  /** The merge base that goes with `digest`. */
  mergeBase(head: Oid): Oid | null;
  action(digest: Digest): PullRequestAction;
  /** The base's commits that a head builds on. Null if it has several merge bases. */
  forkPoints(head: Oid): { id: Oid }[] | null;
  isAncestor(ancestor: Oid, descendant: Oid): boolean;
  /** Whether `to`, which is the head's digest, is git's clean merge of `from` onto the head's merge base, and lands alike. */
  isCleanMerge(from: Digest, to: Digest, head: Oid): boolean;
  /** Whether each version of a file that the new commits write is in `to`, or one that the old commits wrote, moved along. */
  hidesNothing(push: Push, to: Digest): boolean;
}

/** Whether a push is provably the previous head's whole change on a newer base, with nothing hidden in its commits. */
export function isUpdate(push: Push, ask: UpdateLookups): boolean {
  if (push.update) return true;
  const comparison = isNoCommit(push.before) ? null : ask.comparison(push.after);
  if (!comparison || !isMergeOrRebase(push, comparison) || !isOnNewerBase(push, comparison, ask)) return false;
  const [from, to] = [ask.digest(push.before), ask.digest(push.after)];
  if (from === null || to === null) return false;
  const same = from === to || (ask.action(from).base === ask.action(to).base && ask.isCleanMerge(from, to, push.after));
  return same && ask.hidesNothing(push, to);
}

/** Whether a push adds no byte of its own: it is an update, or the very same change in other commits. */
export function isSameChange(push: Push, ask: UpdateLookups): boolean {
  if (push.update) return true;
  if (isNoCommit(push.before)) return false;
  const [from, to] = [ask.digest(push.before), ask.digest(push.after)];
  return from !== null && from === to ? ask.hidesNothing(push, to) : isUpdate(push, ask);
}

/** Whether an approval of `earlier` may hold for `later`, should that prove to be a clean merge of it. */
export function* mayCarryOver(policy: Policy, earlier: PullRequestAction, later: PullRequestAction): Steps<boolean> {
  if (earlier.base !== later.base) return false;
  for (const { changes } of [earlier, later])
    if ((yield* classifying(changes, policy)).some((one) => one.class === "critical")) return false;
  return true;
}

/**
 * A rebase merge leaves merge commits out. So an update either adds nothing but merges to the old commits, or has none:
 * in any other mix, the commits that would land could be a draft, or a part of the change.
 */
function isMergeOrRebase({ before }: Push, { commits }: Compared): boolean {
  const isMerge = ({ parents }: Linked): boolean => parents.length > 1;
  const kept = historyOf(before, commits);
  return kept.size > 0 ? commits.every((one) => kept.has(one.id) || isMerge(one)) : !commits.some(isMerge);
}

/** A second merge base could hide a change, so there has to be just one. */
function isOnNewerBase({ before, after }: Push, { mergeBase, base }: Compared, ask: UpdateLookups): boolean {
  const left = ask.mergeBase(before);
  if (left === null || left === mergeBase.id) return false;
  if (mergeBase.id === base.id) return true;
  const points = ask.forkPoints(after);
  return points !== null && (points.some(({ id }) => id === left) || ask.isAncestor(left, mergeBase.id));
}
