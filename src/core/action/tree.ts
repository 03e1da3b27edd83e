import { createHash } from "node:crypto";
import type { Oid } from "../ids.ts";
import { atOnce, each, ITEMS_A_STEP, mapEach, type Steps } from "../steps.ts";
import { type Entry, sameEntry } from "./pull-request-action.ts";

export const DIRECTORY = "40000";
export const SUBMODULE = "160000";

/** A tree's entries by name. A name holds one character for each of its bytes, so that any name fits. */
export type Tree = Map<string, Entry>;

export function objectId(type: "blob" | "tree" | "commit", content: Uint8Array): Oid {
  return createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex") as Oid;
}

/** Git's own encoding, which is compact and hashes to the tree's id. */
export function* encoding(entries: Iterable<[string, Entry]>): Steps<Buffer> {
  const rows = yield* mapEach(entries, ([name, { mode, oid }]) => ({
    order: mode === DIRECTORY ? `${name}/` : name,
    label: `${mode} ${name}\0`,
    oid,
  }));
  rows.sort((a, b) => (a.order < b.order ? -1 : 1));
  const bytes = Buffer.alloc(rows.reduce((sum, { label }) => sum + label.length + 20, 0));
  let at = 0;
  yield* each(rows, ({ label, oid }) => {
    at += bytes.write(label, at, "latin1");
    at += bytes.write(oid, at, "hex");
  });
  return bytes;
}

export function decodeTree(bytes: Buffer): Tree {
  return atOnce(decoding(bytes));
}

export function* decoding(bytes: Buffer): Steps<Tree> {
  const tree: Tree = new Map();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const end = bytes.indexOf(0, space);
    tree.set(bytes.toString("latin1", space + 1, end), {
      mode: canonicalMode(bytes.toString("latin1", at, space)),
      oid: bytes.toString("hex", end + 1, end + 21) as Oid,
    });
    at = end + 21;
    if (tree.size % ITEMS_A_STEP === 0) yield;
  }
  return tree;
}

/** Old trees hold modes such as 100664 and 040000, which git reads as one of its five. */
function canonicalMode(text: string): string {
  const mode = Number.parseInt(text, 8);
  if ((mode & 0o170000) === 0o100000) return mode & 0o100 ? "100755" : "100644";
  if ((mode & 0o170000) === 0o120000) return "120000";
  return (mode & 0o170000) === 0o040000 ? DIRECTORY : SUBMODULE;
}

/** Two trees less the entries that both start and end with. A commit changes few entries of a wide folder. */
export function withoutCommonEnds(a: Buffer, b: Buffer): [Buffer, Buffer] {
  const next = (bytes: Buffer, at: number): number => bytes.indexOf(0, at) + 21;
  const shorter = Math.min(a.length, b.length);
  let [head, tail, start] = [0, 0, 0];
  while (head < shorter && a[head] === b[head]) head++;
  while (start < head && next(a, start) <= head) start = next(a, start);
  while (start + tail < shorter && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  let [endOfA, endOfB] = [start, start];
  while (a.length - endOfA > tail || a.length - endOfA !== b.length - endOfB) {
    if (a.length - endOfA >= b.length - endOfB) endOfA = next(a, endOfA);
    else endOfB = next(b, endOfB);
  }
  return [a.subarray(start, endOfA), b.subarray(start, endOfB)];
}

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

type EntryMerge = Entry | null | "conflict" | TextMerge;

/** The three-way merge of one path, as far as it can be told from ids alone. */
export function mergeEntries(base: Entry | null, ours: Entry | null, theirs: Entry | null): EntryMerge {
  if (sameEntry(base, ours)) return theirs;
  if (sameEntry(base, theirs) || sameEntry(ours, theirs)) return ours;
  if (!isFile(base) || !isFile(ours) || !isFile(theirs)) return "conflict";
  const mode = ours.mode === base.mode ? theirs.mode : ours.mode;
  if (ours.oid === base.oid) return { mode, oid: theirs.oid };
  if (theirs.oid === base.oid || theirs.oid === ours.oid) return { mode, oid: ours.oid };
  return { mode, texts: [base.oid, ours.oid, theirs.oid] };
}

export function isTextMerge(merged: EntryMerge): merged is TextMerge {
  return merged !== null && merged !== "conflict" && "texts" in merged;
}

export function isFile(entry: Entry | null): entry is Entry {
  return entry?.mode.startsWith("100") ?? false;
}
