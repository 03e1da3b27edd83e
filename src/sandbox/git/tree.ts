export interface TreeEntry {
  /** The name's bytes, one character each: a name need not be UTF-8. */
  rawName: string;
  mode: number;
  type: "blob" | "tree" | "commit";
  oid: string;
}

export const FILE_MODE = 0o100644;
export const EXECUTABLE_MODE = 0o100755;
export const TREE_MODE = 0o040000;

export function parseTree(content: Buffer): TreeEntry[] {
  const entries: TreeEntry[] = [];
  for (let start = 0; start < content.length; ) {
    const space = content.indexOf(32, start);
    const end = content.indexOf(0, space);
    const mode = canonicalMode(Number.parseInt(content.toString("latin1", start, space), 8));
    const type = mode === TREE_MODE ? "tree" : mode === 0o160000 ? "commit" : "blob";
    const oid = content.toString("hex", end + 1, end + 21);
    entries.push({ rawName: content.toString("latin1", space + 1, end), mode, type, oid });
    start = end + 21;
  }
  return entries;
}

export function serializeTree(entries: TreeEntry[]): Buffer {
  const key = (entry: TreeEntry): string => (entry.type === "tree" ? `${entry.rawName}/` : entry.rawName);
  return Buffer.concat(
    entries
      .toSorted((a, b) => (key(a) < key(b) ? -1 : 1))
      .flatMap(({ mode, rawName, oid }) => [
        Buffer.from(`${mode.toString(8)} ${rawName}\0`, "latin1"),
        Buffer.from(oid, "hex"),
      ]),
  );
}

/** Bytes that are not UTF-8 become U+FFFD, so two names can come out the same. */
export function decodeName(rawName: string): string {
  return /[\x80-\xff]/.test(rawName) ? Buffer.from(rawName, "latin1").toString() : rawName;
}

export function encodeName(name: string): string {
  return Buffer.from(name).toString("latin1");
}

// Old histories hold modes such as 100664, which git itself reads as 100644.
function canonicalMode(mode: number): number {
  const kind = mode & 0o170000;
  if (kind !== 0o100000) return kind;
  return mode & 0o100 ? EXECUTABLE_MODE : FILE_MODE;
}
