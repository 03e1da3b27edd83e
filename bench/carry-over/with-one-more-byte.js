import { execFileSync } from "node:child_process";
import { compareActions } from "../../dist/core/action/pull-request-action.js";

const isFile = ({ after }) => after?.mode.startsWith("100");

/** `later` with a space added to a file: a merged one if there is any, else any that it changes, else a new one. */
export function withOneMoreByte(clone, earlier, later) {
  const merged = compareActions(earlier, later).changed.map(({ now }) => now);
  const target = merged.findLast(isFile) ?? later.changes.findLast(isFile) ?? { path: "~", before: null, after: null };
  const bytes = target.after
    ? execFileSync("git", ["cat-file", "blob", target.after.oid], { cwd: clone, maxBuffer: Number.POSITIVE_INFINITY })
    : Buffer.alloc(0);
  const input = Buffer.concat([bytes, Buffer.from(" ")]);
  const oid = execFileSync("git", ["hash-object", "-w", "--stdin"], { cwd: clone, input, encoding: "utf8" }).trim();
  const after = { mode: target.after?.mode ?? "100644", oid };
  const changes = later.changes.map((change) => (change === target ? { ...target, after } : change));
  return { ...later, changes: target.after ? changes : [...changes, { ...target, after }] };
}
