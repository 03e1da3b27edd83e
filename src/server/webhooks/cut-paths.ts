import type { Steps } from "../../core/steps.ts";

/** Past so many characters of paths they are not kept, and each pull request into the branch is read again. */
export const MAX_LISTED_PATHS = 1024 * 1024;
/** A payload quotes each path, and lists those of its last commit twice. */
const MAX_LIST_BYTES = 3 * MAX_LISTED_PATHS;
const BYTES_A_STEP = 256 * 1024;

const [QUOTE, BACKSLASH, OPEN, CLOSE] = Buffer.from('"\\[]');
const KEY = /(?<=[{,])"(?:added|modified|removed)":$/;
const KEY_BYTES = ',"modified":'.length;

/**
 * A push's payload with `"cut":true` for each of its lists of paths, if they are too long to keep. `JSON.parse` cannot
 * pause, and making their strings is most of its work.
 */
export function* cutPaths(body: Buffer): Steps<Buffer> {
  if (body.length <= MAX_LIST_BYTES) return body;
  const kept: Buffer[] = [];
  const cut = Buffer.from('"cut":true');
  let [at, from, list, listed, quoted] = [0, 0, -1, 0, false];
  while (at < body.length) {
    for (const end = Math.min(at + BYTES_A_STEP, body.length); at < end; at++) {
      const byte = body[at];
      if (byte === QUOTE) quoted = !quoted;
      else if (byte === BACKSLASH) at++;
      else if (byte === OPEN && !quoted) {
        const key = KEY.exec(body.toString("latin1", Math.max(at - KEY_BYTES, 0), at));
        list = key ? at - key[0].length : -1;
      } else if (byte === CLOSE && !quoted && list >= 0) {
        kept.push(body.subarray(from, list), cut);
        listed += at - list;
        [from, list] = [at + 1, -1];
      }
    }
    yield;
  }
  return listed > MAX_LIST_BYTES ? Buffer.concat([...kept, body.subarray(from)]) : body;
}
