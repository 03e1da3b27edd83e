import { createHash } from "node:crypto";
import type { Oid } from "../ids.ts";
import type { Entry } from "./action.ts";

export const DIRECTORY = "40000";
export const SUBMODULE = "160000";

/** A tree's entries by name. A name holds one character for each of its bytes, so that any name fits. */
export type Tree = Map<string, Entry>;

export function objectId(type: "blob" | "tree", content: Uint8Array): Oid {
  return createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex") as Oid;
}

/** Git's own encoding, which is compact and hashes to the tree's id. */
export function encodeTree(entries: Iterable<[string, Entry]>): Buffer {
  const rows = Array.from(entries, ([name, { mode, oid }]) => ({
    order: mode === DIRECTORY ? `${name}/` : name,
    row: `${mode} ${name}\0${Buffer.from(oid, "hex").toString("latin1")}`,
  }));
  rows.sort((a, b) => (a.order < b.order ? -1 : 1));
  return Buffer.from(rows.map(({ row }) => row).join(""), "latin1");
}

export function decodeTree(bytes: Buffer): Tree {
  const tree: Tree = new Map();
  for (let at = 0; at < bytes.length; ) {
    const space = bytes.indexOf(0x20, at);
    const end = bytes.indexOf(0, space);
    tree.set(bytes.toString("latin1", space + 1, end), {
      mode: canonicalMode(bytes.toString("latin1", at, space)),
      oid: bytes.toString("hex", end + 1, end + 21) as Oid,
    });
    at = end + 21;
  }
  return tree;
}

/** Old trees hold modes such as 100664, which git reads as one of its two file modes. */
function canonicalMode(mode: string): string {
  if (!mode.startsWith("10")) return mode;
  return Number.parseInt(mode, 8) & 0o100 ? "100755" : "100644";
}
