import { isUtf8 } from "node:buffer";
import type { Oid } from "../ids.ts";
import { atOnce, mapEach, type Steps } from "../steps.ts";

// `countersign digest` starts without loading zod, so no schema belongs here.

/** The most changed files that one pull request may have. Past it the verdict is `too-large`. */
export const MAX_CHANGES = 200_000;

const ASCII = /^[ -~]*$/;

/** A file, symlink or submodule in a git tree. */
export interface Entry {
  mode: string;
  oid: Oid;
}

/** A change as git has it. */
export interface RawChange {
  /** Its path, as `keyOf` gives it. */
  key: string;
  before: Entry | null;
  after: Entry | null;
}

export type Change = ({ path: string } | { pathHex: string }) & { before: Entry | null; after: Entry | null };

export interface PullRequestAction {
  v: 1;
  kind: "pull_request";
  base: string;
  changes: Change[];
}

/**
 * The normalized action of a pull request into the branch `target`, from its changes in any order. Nothing simpler will
 * do. The head's commit or tree changes with every rebase. `git patch-id` ignores white space, so a Python block and its
 * dedented twin share one. The text of `git diff` depends on git's version and settings. GitHub's list of files stops
 * at 3,000, has no modes, and cannot be pinned to a commit.
 */
export function pullRequestAction(target: string, changes: readonly RawChange[]): PullRequestAction {
  return atOnce(normalizing(target, changes));
}

export function* normalizing(target: string, raw: readonly RawChange[]): Steps<PullRequestAction> {
  const sorted = raw.toSorted((a, b) => compareKeys(a.key, b.key));
  const changes = yield* mapEach(sorted, ({ key, before, after }): Change => {
    if (ASCII.test(key)) return { path: key, before, after };
    const path = Buffer.from(key, "latin1");
    return isUtf8(path) ? { path: path.toString(), before, after } : { pathHex: path.toString("hex"), before, after };
  });
  return { v: 1, kind: "pull_request", base: `refs/heads/${target}`, changes };
}

export function pathBytes(change: Change): Buffer {
  return "path" in change ? Buffer.from(change.path) : Buffer.from(change.pathHex, "hex");
}

export function sameEntry(a: Entry | null, b: Entry | null): boolean {
  return a?.mode === b?.mode && a?.oid === b?.oid;
}

export type Edit = Pick<RawChange, "before" | "after">;

export function sameEdit(a: Edit, b: Edit): boolean {
  return sameEntry(a.before, b.before) && sameEntry(a.after, b.after);
}

export interface ActionDifference {
  added: Change[];
  dropped: Change[];
  changed: { was: Change; now: Change }[];
}

/** A path as a map key, with one character for each byte. */
export function keyOf(path: Buffer): string {
  return path.toString("latin1");
}

/** The path that a key stands for, to be shown. */
export function pathAt(key: string): string {
  return Buffer.from(key, "latin1").toString();
}

export function pathKey(change: Change): string {
  return "path" in change && ASCII.test(change.path) ? change.path : keyOf(pathBytes(change));
}

/** How one version of a proposal differs from another. Both have their paths in order, so one walk finds that. */
export function compareActions(earlier: PullRequestAction, later: PullRequestAction): ActionDifference {
  const found: ActionDifference = { added: [], dropped: [], changed: [] };
  for (let left = 0, right = 0; left < earlier.changes.length || right < later.changes.length; ) {
    const [was, now] = [earlier.changes[left], later.changes[right]];
    const order = !was ? 1 : !now ? -1 : was === now ? 0 : compareKeys(pathKey(was), pathKey(now));
    if (order <= 0) left++;
    if (order >= 0) right++;
    if (was && order < 0) found.dropped.push(was);
    else if (now && order > 0) found.added.push(now);
    else if (was && now && !sameEdit(was, now)) found.changed.push({ was, now });
  }
  return found;
}

function compareKeys(a: string, b: string): number {
  return a < b ? -1 : a === b ? 0 : 1;
}

/** How a pull request reached its base branch. */
export interface Landed {
  /** A queue uses one of the first three. With `fast-forward`, the head itself was pushed to the base. */
  method: "merge" | "squash" | "rebase" | "fast-forward";
  /** The last commit that the merge put on the base. */
  commit: Oid;
  /** The commit that it built on. The difference from here to `commit` is all that this pull request landed. */
  onto: Oid;
  /** The base's tip before the push. It is older than `onto` where a queue or a stack landed others in that push. */
  tip: Oid;
}
