import { isUtf8 } from "node:buffer";
import { z } from "zod";
import { asWritten } from "../digest.ts";
import { Oid } from "../ids.ts";
import { ClientAction } from "./client-action.ts";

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

export const DispatchAction = asWritten(
  z.object({
    v: z.literal(1),
    kind: z.literal("workflow_dispatch"),
    workflow: z.string(),
    ref: z.string(),
    commit: Oid,
    inputs: z.record(z.string(), z.string()),
  }),
);
export type DispatchAction = z.infer<typeof DispatchAction>;

export const ExecutionAction = z.union([DispatchAction, ClientAction]);
export type ExecutionAction = z.infer<typeof ExecutionAction>;

export type Action = PullRequestAction | ExecutionAction;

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
