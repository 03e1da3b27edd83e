import { createHash } from "node:crypto";
import { closeSync, constants, type Dirent, openSync, readdirSync, readSync, statSync } from "node:fs";

/** A path with one character for each of its bytes, as in a `Tree`, so that any name fits. */
export type BytePath = string;

/** How much is hashed of one named path, or of what differs from the commit. */
export const MAX_ENTRIES = 500_000;
export const MAX_GIB = 16;

export const toBytePath = (text: string): BytePath => Buffer.from(text).toString("latin1");
export const toText = (path: BytePath): string => onDisk(path).toString();
export const onDisk = (path: BytePath): Buffer => Buffer.from(path, "latin1");

export function listFolder(path: BytePath): Map<BytePath, Dirent> {
  const entries = readdirSync(onDisk(path), { withFileTypes: true, encoding: "latin1" });
  return new Map(entries.map((entry) => [entry.name, entry]));
}

const buffer = Buffer.allocUnsafe(1 << 20);

/** A chunk is good until the next is asked for. A pipe that has taken the file's place does not block it. */
function* readChunks(source: BytePath | number): Generator<Buffer> {
  const file =
    typeof source === "number" ? source : openSync(onDisk(source), constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    for (let at = 0, size = -1; size !== 0; at += size) {
      size = readSync(file, buffer, 0, buffer.length, at);
      yield buffer.subarray(0, size);
    }
  } finally {
    if (file !== source) closeSync(file);
  }
}

/** A number is an open file, whose position stays where it is. */
export function hashFile(source: BytePath | number, algorithm: "sha1" | "sha256", prefix = ""): string {
  const hash = createHash(algorithm).update(prefix);
  for (const chunk of readChunks(source)) hash.update(chunk);
  return hash.digest("hex");
}

/** Enough of a file to tell what kind it is. Empty if it is no file, or may not be read. */
export function readStart(path: BytePath): string {
  try {
    const [start] = statSync(onDisk(path)).isFile() ? readChunks(path) : [];
    return start?.toString("latin1", 0, 256) ?? "";
  } catch {
    return "";
  }
}
