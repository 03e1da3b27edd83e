import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { type ClientAction, MAX_SHOWN_BYTES, SHOWN_TOO_LONG } from "../core/action/client-action.ts";
import { UserError } from "../core/errors.ts";

/** The part of an action that `--show` makes. */
export function readShown(names: string[], cwd: string): Pick<ClientAction, "show"> {
  const show = [...new Set(names)].map((name) => ({ name, text: readText(name, cwd) }));
  return show.length > 0 ? { show } : {};
}

function readText(name: string, cwd: string): string {
  const refusal = (why: string): UserError => new UserError(`${JSON.stringify(name)} cannot be shown: ${why}.`);
  let bytes: Buffer;
  try {
    const stats = statSync(resolve(cwd, name));
    if (!stats.isFile()) throw refusal("it is not a regular file. Write the text to one, so that it can be read again");
    // UTF-16 takes twice the bytes.
    if (stats.size > 2 * MAX_SHOWN_BYTES) throw refusal(SHOWN_TOO_LONG);
    bytes = readFileSync(resolve(cwd, name));
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw error instanceof UserError ? error : refusal(code === "ENOENT" ? "there is no such file" : `${code}`);
  }
  const text = decode(bytes);
  if (text !== null && !text.includes("\0")) return text;
  throw refusal("it is binary, or not UTF-8. Show its text, such as the output of `terraform show -no-color`");
}

/** Windows PowerShell's `>` writes UTF-16, with a mark. */
function decode(bytes: Buffer): string | null {
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? "utf-16le" : "utf-8";
  try {
    return new TextDecoder(encoding, { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return null;
  }
}
