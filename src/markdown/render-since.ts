import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import type { Change } from "../core/action/pull-request-action.ts";
import { TooLarge } from "../core/errors.ts";
import type { Steps } from "../core/steps.ts";
import { count, exact, fence, joined, linesWithin, list, paragraphs, pathOf, visible } from "./markdown.ts";

const MAX_LINES = 40;
const MAX_LINE_LENGTH = 160;
const MAX_EDITS = 2000;
const MAX_FILE_BYTES = 512 * 1024;
const MAX_FILE_LINES = 50_000;
/** Of one line with another. A file of like lines takes as many as its lines times its edits. */
const MAX_COMPARISONS = 200_000;
const USUAL_LINE = 500;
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

const CLEAN_UPDATE =
  "This is a clean update from the base, and nothing else. With `carry_over: clean-merge` in the policy, an approval survives that.";

/**
 * `since` names the earlier version, as in "the last approval". `bases` are the refs that it and this one target. `clean`
 * is for an update that carry-over would have let by.
 */
export function* renderSince(files: FileSince[], since: string, bases: [string, string], clean = false): Steps<string> {
  const [from, to] = bases.map((ref) => exact(ref.replace("refs/heads/", "")));
  const retarget = bases[0] === bases[1] ? [] : [`the target changed from ${from} to ${to}`];
  if (files.length === 0) return `**Since ${since}:** the same changes, into another branch: ${to}, not ${from}.`;
  const totals = Object.entries(LABELS)
    .map(([how, label]) => ({ label, total: files.filter((file) => file.how === how).length }))
    .filter(({ total }) => total > 0);
  const diffs: string[] = [];
  let budget = DIFF_BUDGET;
  for (const file of files.filter(({ sides }) => sides)) {
    yield;
    const diff = renderFile(file);
    budget -= Buffer.byteLength(diff);
    if (budget < 0) break;
    diffs.push(diff);
  }
  const line = ({ how, change }: FileSince): string => `- ${pathOf(change)} ${LABELS[how]}`;
  return paragraphs(
    `**Since ${since}:** ${list([...retarget, ...totals.map(({ label, total }) => `${count(total, "file")} ${label}`)])}.`,
    clean && CLEAN_UPDATE,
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
    diff && diff.length > 0 && fence(diff.slice(0, MAX_LINES).map(shown), "diff"),
    left > 0 && `**${count(left, "more line")} of this file's diff left out.**`,
  );
}

function diffLines(from: Side, to: Side): string[] | null {
  const [before, after] = [from, to].map((side) => (side === null ? Buffer.alloc(0) : side.text));
  if (
    !before ||
    !after ||
    [before, after].some((text) => text.length > MAX_FILE_BYTES || !isUtf8(text) || text.includes(0))
  )
    return null;
  const [old, now] = [before.toString(), after.toString()];
  if ([old, now].some((text) => text.split("\n", MAX_FILE_LINES + 1).length > MAX_FILE_LINES)) return null;
  let comparisons = 0;
  const comparator = (one: string, other: string): boolean => {
    comparisons += 1 + one.length / USUAL_LINE;
    if (comparisons > MAX_COMPARISONS) throw new TooLarge(MAX_COMPARISONS, "comparisons");
    return one === other;
  };
  try {
    const options = { context: 2, maxEditLength: MAX_EDITS, comparator };
    const patch = structuredPatch("", "", old, now, "", "", options);
    return patch?.hunks.flatMap(({ newStart, lines }) => [`@@ line ${newStart} @@`, ...lines]) ?? null;
  } catch (error) {
    if (error instanceof TooLarge) return null;
    throw error;
  }
}

function shown(line: string): string {
  const start = visible(line.slice(0, MAX_LINE_LENGTH + 1));
  const more = start.length + line.slice(MAX_LINE_LENGTH + 1).length - MAX_LINE_LENGTH;
  return more > 0 ? `${start.slice(0, MAX_LINE_LENGTH).toWellFormed()} … (${more} more characters)` : start;
}
