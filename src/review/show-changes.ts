import { isUtf8 } from "node:buffer";
import { structuredPatch } from "diff";
import { MAX_FILE_BYTES, type TextSource } from "../changes/object-source.ts";
import type { Change, Entry, PullRequestAction } from "../core/action/pull-request-action.ts";
import { compareActions, sameEntry } from "../core/action/pull-request-action.ts";
import { SUBMODULE } from "../core/action/tree.ts";
import { inBatches } from "../core/lists.ts";
import { replaceLookAlikes } from "../core/look-alikes.ts";
import { count, escapeCharacter, joined, spelledPath, visible } from "../markdown/markdown.ts";
import type { Line, Style } from "./line.ts";

const FILES_A_REQUEST = 50;
/** A blob that is binary, not UTF-8 or long takes two requests of its own. */
const MAX_SINGLE_READS = 400;
/** Past either, both versions of a file are shown whole. */
const DIFF_LIMITS = { maxEditLength: 5000, timeout: 2000 };
const MAX_NAMED = 5;

const MODES: Record<string, string> = {
  "100644": "a plain file",
  "100755": "an executable",
  "120000": "a symlink",
  "160000": "a submodule",
};
const STYLES: Record<string, Style> = { "+": "green", "-": "red", "\\": "dim" };

/** One file to be shown, from one version to another. */
export interface FileDiff {
  change: Change;
  from: Entry | null;
  to: Entry | null;
  note?: string;
}

export function wholeDiff({ changes }: PullRequestAction): FileDiff[] {
  return changes.map((change) => ({ change, from: change.before, to: change.after }));
}

/** Two versions that start from different bytes are not compared, since the base's edits could mask the branch's. */
export function diffSince(earlier: PullRequestAction, later: PullRequestAction): FileDiff[] {
  const { changed, added, dropped } = compareActions(earlier, later);
  return [
    ...changed.map(({ was, now }) =>
      sameEntry(was.before, now.before)
        ? { change: now, from: was.after, to: now.after }
        : { change: now, from: now.before, to: now.after, note: "its whole change, since the base has changed it too" },
    ),
    ...added.map((change) => ({ change, from: change.before, to: change.after, note: "new in the proposal" })),
    ...dropped.map((change) => ({
      change,
      from: change.after,
      to: change.before,
      note: "dropped from the proposal, so this is the approved change in reverse",
    })),
  ];
}

/** What a side holds, or why that cannot be shown. */
type Content = { text: string; escaped?: boolean } | { unshown: string };

/** A batch of lines for each file, as the blobs come, and at the end a warning of all that could not be shown. */
export async function* showChanges(files: FileDiff[], newTexts: () => TextSource): AsyncGenerator<Line[]> {
  const unshown: string[] = [];
  let singleReads = 0;
  for (const batch of inBatches(files, FILES_A_REQUEST)) {
    const texts = newTexts();
    const entries = batch.flatMap(({ from, to }) => (from?.oid === to?.oid ? [] : [from, to]));
    texts.expect(entries);
    await texts.preload(entries);
    const read = async (entry: Entry | null): Promise<Content> => {
      if (!entry) return { text: "" };
      if (entry.mode === SUBMODULE) return { unshown: `a submodule at the commit ${entry.oid}` };
      const held = texts.show(entry)?.text;
      if (!held && ++singleReads > MAX_SINGLE_READS)
        return { unshown: `blob ${entry.oid}, after ${MAX_SINGLE_READS} others that are binary or large` };
      return contentOf(held ?? (await newTexts().read(entry.oid)), entry);
    };
    for (const file of batch) {
      const sides = file.from?.oid === file.to?.oid ? null : await Promise.all([read(file.from), read(file.to)]);
      if (sides?.some((side) => "unshown" in side)) unshown.push(spelledPath(file.change));
      yield showFile(file, sides);
    }
  }
  if (unshown.length === 0) return;
  const names = unshown.slice(0, MAX_NAMED).join(", ") + (unshown.length > MAX_NAMED ? " and more" : "");
  yield [
    [""],
    [`NOT SHOWN, though an approval covers it: the contents of ${count(unshown.length, "file")}: ${names}`, "yellow"],
  ];
}

/** A script still runs with a stray byte in it, so only what is largely unreadable counts as binary. */
function contentOf(bytes: Buffer | null, { oid }: Entry): Content {
  if (!bytes) return { unshown: `blob ${oid}, larger than ${MAX_FILE_BYTES / 2 ** 20} MiB` };
  if (isUtf8(bytes) && !bytes.includes(0)) return { text: bytes.toString() };
  const odd = bytes.reduce((sum, byte) => sum + Number(byte < 9 || (byte > 13 && byte < 32)), 0);
  if (odd > 8 + bytes.length / 20) return { unshown: `blob ${oid}, binary, ${count(bytes.length, "byte")}` };
  if (isUtf8(bytes)) return { text: bytes.toString() };
  // Backslashes are doubled, or a change from a byte to its escape would be no change.
  const spell = (byte: string): string => (byte === "\\" ? "\\\\" : `\\x${byte.charCodeAt(0).toString(16)}`);
  return { text: bytes.toString("latin1").replace(/[\\\x80-\xff]/g, spell), escaped: true };
}

function showFile({ change, from, to, note }: FileDiff, sides: [Content, Content] | null): Line[] {
  const [before = "", after = ""] = (sides ?? []).map((side) => ("text" in side ? side.text : ""));
  const crlf = [before, after].every((text) => !/(?<!\r)\n/.test(text)) && (before + after).includes("\n");
  const [oldEscaped, newEscaped] = (sides ?? []).map((side) => "text" in side && Boolean(side.escaped));
  let hidden = false;
  const body = diffLines(before, after, oldEscaped === newEscaped).map(([text, style]): Line => {
    const line = crlf ? text.replace(/\r$/, "") : text;
    const shown = visible(replaceLookAlikes(line, escapeCharacter));
    hidden ||= shown !== line;
    return [shown, style];
  });
  const kind = ({ mode }: Entry): string => MODES[mode] ?? `mode ${mode}`;
  const usual = (to ?? from)?.mode === "100644";
  const notes = joined("; ", [
    note,
    from && to && from.mode !== to.mode
      ? `was ${kind(from)}, is now ${kind(to)}`
      : !usual && kind((to ?? from) as Entry),
    sides && !(from && to) && sides.every((side) => "text" in side && side.text === "") && "empty",
    crlf && "lines end in CRLF",
    (oldEscaped || newEscaped) && "not UTF-8, so \\xNN is a byte and \\\\ a backslash",
    hidden && "hidden or look-alike characters are shown as escapes",
  ]);
  const unshown = (sides ?? []).flatMap((side, at): Line[] =>
    "unshown" in side ? [[`! ${at === 0 ? "Old" : "New"} version not shown: ${side.unshown}`, "yellow"]] : [],
  );
  const heading = `${from === null ? "added" : to === null ? "deleted" : "modified"} ${spelledPath(change)}`;
  return [[""], [heading, "bold"], ...(notes ? [[`! ${notes}`, "yellow"] as const] : []), ...unshown].concat(
    body,
  ) as Line[];
}

function diffLines(before: string, after: string, comparable: boolean): Line[] {
  const marked = (line: string): Line => [line, STYLES[line.charAt(0)]];
  const patch =
    comparable && before && after && structuredPatch("", "", before, after, "", "", { context: 3, ...DIFF_LIMITS });
  if (patch)
    return patch.hunks.flatMap(({ newStart, lines }) =>
      [[`@@ line ${newStart}`, "cyan"] as Line].concat(lines.map(marked)),
    );
  const whole = (sign: string, text: string): string[] => {
    const lines = text.split("\n").map((line) => sign + line);
    return lines.at(-1) === sign ? lines.slice(0, -1) : [...lines, "\\ No newline at end of file"];
  };
  const why: Line[] =
    before && after ? [["@@ both versions whole, since they differ too much to compare", "cyan"]] : [];
  return why.concat(whole("-", before).concat(whole("+", after)).map(marked));
}
