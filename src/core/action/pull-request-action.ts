import { isUtf8 } from "node:buffer";
import type { Oid } from "../ids.ts";

// `countersign digest` starts without loading zod, so no schema belongs here.

/** The most changed files that one pull request may have. Past it the verdict is `too-large`. */
export const MAX_CHANGES = 200_000;

/** A file, symlink or submodule in a git tree. */
export interface Entry {
  mode: string;
  oid: Oid;
}

/** A change as git has it, with the path's own bytes. */
export interface RawChange {
  path: Buffer;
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

/** The normalized action of a pull request into the branch `target`, from its changes in any order. */
export function pullRequestAction(target: string, changes: readonly RawChange[]): PullRequestAction {
  return {
    v: 1,
    kind: "pull_request",
    base: `refs/heads/${target}`,
    changes: changes
      .toSorted((a, b) => Buffer.compare(a.path, b.path))
      .map(({ path, before, after }) => ({
        ...(isUtf8(path) ? { path: path.toString() } : { pathHex: path.toString("hex") }),
        before: before && { mode: before.mode, oid: before.oid },
        after: after && { mode: after.mode, oid: after.oid },
      })),
  };
}

export function pathBytes(change: Change): Buffer {
  return "path" in change ? Buffer.from(change.path) : Buffer.from(change.pathHex, "hex");
}

export function sameEntry(a: Entry | null, b: Entry | null): boolean {
  return a?.mode === b?.mode && a?.oid === b?.oid;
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
