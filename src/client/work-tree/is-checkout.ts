import { readFileSync, statSync } from "node:fs";
import { objectId } from "../../core/action/tree.ts";
import type { Oid } from "../../core/ids.ts";
import type { Attributes } from "./committed-rules.ts";
import { type BytePath, hashFile, onDisk } from "./disk.ts";

const MAX_TEXT_BYTES = 256 * 1024 * 1024;

/** Whether a file that is not the blob is what a checkout makes of it, under the commit's own attributes. */
export function isCheckoutOf(oid: Oid, path: BytePath, { text, eol, ident, filter }: Attributes): boolean {
  const { size } = statSync(onDisk(path));
  const isBlob = (content: string): boolean => objectId("blob", Buffer.from(content, "latin1")) === oid;
  if (filter === "lfs") {
    return isBlob(`version https://git-lfs.github.com/spec/v1\noid sha256:${hashFile(path, "sha256")}\nsize ${size}\n`);
  }
  const crlf = text !== "unset" && (eol === "crlf" || (eol !== "lf" && process.platform === "win32"));
  if ((!crlf && ident !== "set") || size > MAX_TEXT_BYTES) return false;
  const written = readFileSync(onDisk(path), "latin1");
  const content = ident === "set" ? written.replaceAll(`$Id: ${oid} $`, () => "$Id$") : written;
  // A checkout converts every line. One line that ends otherwise can change what a script does.
  return isBlob(content) || (crlf && !/(?<!\r)\n/.test(content) && isBlob(content.replaceAll("\r\n", "\n")));
}
