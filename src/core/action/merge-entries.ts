import type { Oid } from "../ids.ts";
import { type Entry, sameEntry } from "./pull-request-action.ts";

/** Both sides changed a file's bytes, so the result is git's merge of these three blobs, with this mode. */
export interface TextMerge {
  mode: string;
  texts: [base: Oid, ours: Oid, theirs: Oid];
}

/** Blob ids: `result` is git's merge of `ours`, the new base, and `theirs`, what was approved. */
export interface CleanMerge {
  path: string;
  base: Oid;
  ours: Oid;
  theirs: Oid;
  result: Oid;
}

export interface UpdateProof {
  merges: CleanMerge[];
  /** The changes that left the proposal because the commit `onto`, its new merge base, has them already. */
  absorbed?: { onto: Oid; entries: { path: string; entry: Entry | null }[] };
}

/** The three-way merge of one path, as far as it can be told from ids alone. */
export function mergeEntries(
  base: Entry | null,
  ours: Entry | null,
  theirs: Entry | null,
): Entry | null | "conflict" | TextMerge {
  if (sameEntry(base, ours)) return theirs;
  if (sameEntry(base, theirs) || sameEntry(ours, theirs)) return ours;
  if (!isFile(base) || !isFile(ours) || !isFile(theirs)) return "conflict";
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (ours.oid === base.oid) return { mode, oid: theirs.oid };
  if (theirs.oid === base.oid || theirs.oid === ours.oid) return { mode, oid: ours.oid };
  return { mode, texts: [base.oid, ours.oid, theirs.oid] };
}

export function isTextMerge(merged: ReturnType<typeof mergeEntries>): merged is TextMerge {
  return merged !== null && merged !== "conflict" && "texts" in merged;
}

export function isFile(entry: Entry | null): entry is Entry {
  return entry?.mode.startsWith("100") ?? false;
}
