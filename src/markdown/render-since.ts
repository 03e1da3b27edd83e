import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import type { Change } from "../core/action/pull-request-action.ts";
import { count, exact, fence, joined, linesWithin, list, paragraphs, pathOf, visible } from "./markdown.ts";

const MAX_LINES = 40;
const MAX_LINE_LENGTH = 160;
const MAX_EDITS = 2000;
const DIFF_BUDGET = 12_000;

/** One side of a diff. `text` is null for a submodule, or a file that is too large. */
type Side = { mode: string; oid: string; text: Buffer | null } | null;

export interface FileSince {
  how: "changed" | "added" | "dropped";
  change: Change;
  sides?: { from: Side; to: Side };
  /** One version does not merge onto the base's tip, so `sides` are those of the file's whole change. */
  whole?: boolean;
  /** Why the same would land as before. `newer` is only for a change that starts from what the base's tip has. */
  alike?: keyof typeof ALIKE;
}

const LABELS = { changed: "changed", added: "added to the proposal", dropped: "dropped from the proposal" };

const ALIKE = {
  newer: "the same change on a newer base",
  elsewhere: "it starts from another version of the file, and would land the same",
  absorbed: "the base has that change already",
};

export const CHANGED_BACK = "**Since the last approval:** it changed, and then changed back to the same bytes.";

/** `since` names the earlier version, as in "the last approval". `bases` are the refs that it and this one target. */
export function renderSince(files: FileSince[], since: string, bases: [string, string]): string {
  const [from, to] = bases.map((ref) => exact(ref.replace("refs/heads/", "")));
  const retarget = bases[0] === bases[1] ? [] : [`the target changed from ${from} to ${to}`];
  if (files.length === 0) return `**Since ${since}:** the same changes, into another branch: ${to}, not ${from}.`;
  const totals = Object.entries(LABELS)
    .map(([how, label]) => ({ label, total: files.filter((file) => file.how === how).length }))
    .filter(({ total }) => total > 0);
  const diffs: string[] = [];
  let budget = DIFF_BUDGET;
  for (const diff of files.filter(({ sides }) => sides).map(renderFile)) {
    budget -= Buffer.byteLength(diff);
    if (budget < 0) break;
    diffs.push(diff);
  }
  const line = ({ how, change }: FileSince): string => `- ${pathOf(change)} ${LABELS[how]}`;
  return paragraphs(
    `**Since ${since}:** ${list([...retarget, ...totals.map(({ label, total }) => `${count(total, "file")} ${label}`)])}.`,
    ...diffs,
    linesWithin(files.slice(diffs.length), line, 2000, (left) => `And ${count(left, "more file")}.`),
  );
}

function renderFile({ how, change, sides, whole, alike }: FileSince): string {
  const { from = null, to = null } = sides ?? {};
  const diff = from?.oid === to?.oid ? [] : diffLines(from, to);
  const heading = joined("; ", [
    `${pathOf(change)} ${LABELS[how]}`,
    whole &&
      (how === "dropped"
        ? "the base has changed it since, so this is the approved change in reverse"
        : "it cannot be compared with the approved version on the base, so this is its whole change"),
    from && to && from.mode !== to.mode && `mode ${from.mode} → ${to.mode}`,
    !from && to && to.mode !== "100644" && `mode ${to.mode}`,
    !to && !alike && how !== "dropped" && "deleted",
    alike && ALIKE[alike],
    diff === null && "binary, a submodule or too large to show",
  ]);
  const left = (diff?.length ?? 0) - MAX_LINES;
  return paragraphs(
    `${heading}.`,
    diff && diff.length > 0 && fence(diff.slice(0, MAX_LINES), "diff"),
    left > 0 && `**${count(left, "more line")} of this file's diff left out.**`,
  );
}

function diffLines(from: Side, to: Side): string[] | null {
  const [before, after] = [from, to].map((side) => (side === null ? Buffer.alloc(0) : side.text));
  if (!before || !after || [before, after].some((text) => !isUtf8(text) || text.includes(0))) return null;
  const patch = structuredPatch("", "", before.toString(), after.toString(), "", "", {
    context: 2,
    maxEditLength: MAX_EDITS,
  });
  if (!patch) return null;
  const cut = (line: string): string =>
    line.length > MAX_LINE_LENGTH
      ? `${line.slice(0, MAX_LINE_LENGTH).toWellFormed()} … (${line.length - MAX_LINE_LENGTH} more characters)`
      : line;
  return patch.hunks.flatMap(({ newStart, lines }) => [
    `@@ line ${newStart} @@`,
    ...lines.map((line) => cut(visible(line))),
  ]);
}
