import { ExecutionAction, nameOf } from "../core/action/action.ts";
import { type CommandAction, DIRTY_STATES, hiddenFiles, hiddenValues } from "../core/action/client-action.ts";
import { scriptOf } from "../core/call/match-command.ts";
import { replaceLookAlikes } from "../core/look-alikes.ts";
import { withoutColours } from "../core/printable.ts";
import { readJson } from "../core/read-json.ts";
import { count, exact, fence, list, paragraphs, some, visible } from "./markdown.ts";

/** The arguments are never cut, so an action whose rendering is longer cannot be proposed. */
export const MAX_ARGUMENT_BYTES = 40_000;

/** With the shown files and the warnings. The rest of a check's 65,535 bytes is for the verdict and the lines. */
const MAX_WHOLE_BYTES = 56_000;

/** A fence does not wrap, and about so many columns of one are in view. */
const WIDTH = 90;
const FOLD = "    ↪";
const FOLDED = "`↪` goes on with the line above";
const LONG = 30;
const UNSEEN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800↪]|(?! )\p{Zs}/gu;
const STRING = /"(?:[^"\\]|\\.)*"/g;
/** One character as it is shown: a count, an escape or itself. */
const UNIT = /\\\{[^}]*\}|\\u[0-9a-f]{4}|\\.|./gsu;
const BLANKS = /( |\\[ntr]|\\u[0-9a-f]{4})\1{8,}|\\./g;
const SECTION =
  /(?:\n\nThe line that `\w+` runs[^\n]*:\n\n`{3,}console\n(?:[$> ][^\n]*\n)*`{3,})?\n\nThe exact arguments[^\n]*:\n\n(`{3,})json\n.*?\n\1(?=\n|$)(?:\n\n\*\*The proposer's own text[^\n]*\n\n(`{3,})diff\n.*?\n\2(?=\n|$))*/s;

export const NOT_REPEATED = "Its arguments are not repeated here. The ledger has them.";

export function fitsWhole(action: ExecutionAction): boolean {
  const size = Buffer.byteLength(renderJson(action));
  const more = Buffer.byteLength(paragraphs(renderHidden(action), renderShown(action)));
  return size <= MAX_ARGUMENT_BYTES && size + more <= MAX_WHOLE_BYTES;
}

export function renderArguments(action: ExecutionAction): string {
  const [line, rest] = [renderLine(action), paragraphs(renderJson(action), renderShown(action))];
  // The JSON has all of it, so the line can go where there is no room for both.
  return Buffer.byteLength(line + rest) <= MAX_ARGUMENT_BYTES ? paragraphs(line, rest) : rest;
}

/** A shell's script as it was typed, with JSON's escapes for all but quotes and backslashes. Each line has a prompt. */
function renderLine(action: ExecutionAction): string {
  if (action.kind !== "command") return "";
  const script = scriptOf(action.argv);
  if (script === null) return "";
  const rows = [""];
  for (const unit of showString(JSON.stringify(script)).slice(1, -1).match(UNIT) ?? [])
    rows.push(unit === "\\n" ? "" : `${rows.pop()}${unit}`);
  const lines = rows
    .flatMap((row, index) => fold(`${index === 0 ? "$" : ">"} ${row}`))
    .map((line) => line.replace(/\\(["\\])/g, "$1"));
  const note = lines.length > rows.length ? ` (${FOLDED})` : "";
  return paragraphs(`The line that \`${action.argv[0]}\` runs${note}:`, fence(lines, "console"));
}

function renderShown(action: ExecutionAction): string {
  const show = (action.kind !== "workflow_dispatch" && action.show) || [];
  return paragraphs(
    ...show.flatMap(({ name, text }) => {
      const plain = withoutColours(text);
      const crlf = plain.includes("\n") && !/(?<!\r)\n/.test(plain);
      const written = plain.replace(/^\uFEFF/, "").split(crlf ? "\r\n" : "\n");
      if (written.length > 1 && written.at(-1) === "") written.pop();
      const lines = written.flatMap((line) => fold(visible(line).replaceAll("↪", "\\u21aa")));
      const notes = [
        count(written.length, "line"),
        lines.length > written.length && FOLDED,
        plain !== text && "colours are left out",
        crlf && "lines end in CRLF",
      ].filter(Boolean);
      return [
        `**The proposer's own text**, ${exact(name)} (${notes.join("; ")}). It is in the digest, but nothing checks that it says what will happen:`,
        fence(lines, "diff"),
      ];
    }),
  );
}

/** JSON in which every character can be seen for what it is, with long runs of blanks counted. It leaves out shown files. */
export function exactJson(action: ExecutionAction): string {
  return JSON.stringify({ ...action, show: undefined }, null, 2).replace(STRING, showString);
}

/** What is called and with what, on one line. All but plain words are JSON, escaped as in `exactJson`. */
export function callLine(action: ExecutionAction): string {
  const json = (value: unknown): string => JSON.stringify(value).replace(STRING, showString);
  const word = (text: string): string => (/^[\w@%+=:,./-]+$/.test(text) ? text : json(text));
  if (action.kind === "command") return action.argv.map(word).join(" ");
  const name = word(nameOf(action));
  return action.kind === "tool"
    ? `${name} ${json(action.arguments)}`
    : `${name} ${json(action.inputs)} on ${word(action.ref)}`;
}

/** The reverse of `renderJson`, for a reader who checks the result against a digest. */
export function readArguments(text: string): ExecutionAction | null {
  const [, , folded = ""] = /\n\nThe exact arguments[^\n]*:\n\n(`{3,})json\n(.*?)\n\1(?=\n|$)/s.exec(text) ?? [];
  const json = folded
    .replaceAll(`\n${FOLD}`, "")
    .replace(/\\\{(\d{1,5}) × ([^}]{1,6})\}|\\./g, (found, times, unit) =>
      times ? (unit === "space" ? " " : unit).repeat(Number(times)) : found,
    );
  return ExecutionAction.safeParse(readJson(json)).data ?? null;
}

function renderJson(action: ExecutionAction): string {
  const json = exactJson(action);
  // An array of a thousand numbers should not take a thousand lines.
  const lines = (json.length > MAX_ARGUMENT_BYTES / 2 ? [json.replace(/\n */g, " ")] : json.split("\n")).flatMap(fold);
  const notes = [
    lines.length > LONG && count(lines.length, "line"),
    lines.some((line) => line.startsWith(FOLD)) && FOLDED,
    json.match(UNIT)?.some((unit) => unit.startsWith("\\{")) && "`\\{N × …}` stands for N of that character",
  ].filter(Boolean);
  return paragraphs(`The exact arguments${notes.length > 0 ? ` (${notes.join("; ")})` : ""}:`, fence(lines, "json"));
}

function showString(literal: string): string {
  const units = (found: string): string =>
    found.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
  // JSON's own escapes are kept apart, lest the letter in `\n` be taken for part of the next word.
  return literal
    .split(/(\\u[0-9a-f]{4}|\\.)/)
    .map((part) => replaceLookAlikes(part, units).replace(UNSEEN, units))
    .join("")
    .replace(BLANKS, (run, unit?: string) =>
      unit ? `\\{${run.length / unit.length} × ${unit === " " ? "space" : unit}}` : run,
    );
}

/** Breaks before a word where it can, and drops nothing: a space at the break begins the next line. */
function fold(line: string): string[] {
  const lines: string[] = [];
  let [current, used, word, wordWidth] = ["", 0, "", 0];
  for (const unit of line.match(UNIT) ?? []) {
    if (unit === " " || unit.startsWith("\\")) [current, word, wordWidth] = [current + word, "", 0];
    const width = /^\p{ASCII}/u.test(unit) ? unit.length : 2;
    if (used + width > WIDTH) {
      const moved = wordWidth + width + FOLD.length <= WIDTH && current.trim() !== "";
      lines.push(moved ? current : current + word);
      if (!moved) [word, wordWidth] = ["", 0];
      [current, used] = [FOLD, FOLD.length + wordWidth];
    }
    word += unit;
    wordWidth += width;
    used += width;
  }
  return [...lines, current + word];
}

/** The same text with a sentence in place of its arguments. */
export function withoutArguments(text: string): string {
  return text.replace(SECTION, `\n\n${NOT_REPEATED}`);
}

const named = (names: string[]): string => list(some(names.map(exact), "more below"));

const STATES = { changed: "Changed", deleted: "Deleted", committed: "Only in the commits", untracked: "New" };

/** What only the proposer's clone has. */
function renderLocal({ commit, dirty, unpushed }: CommandAction): string {
  const { commits = 0, branch, refs = [] } = unpushed ?? {};
  const items = [
    commits > 0 && `${count(commits, "unpushed commit")} on ${branch ? exact(branch) : "a detached HEAD"}`,
    refs.length > 0 && `Other branches and tags: ${named(refs)}`,
    dirty?.named && `**Named by the command:** ${named(dirty.named)}`,
    ...DIRTY_STATES.map((state) => dirty?.[state] && `${STATES[state]}: ${named(dirty[state])}`),
    dirty?.more && `**${count(dirty.more, "more file")}, whose names do not fit.** They could be any`,
  ].filter(Boolean);
  return paragraphs(
    (dirty || unpushed) &&
      `⚠️ **Not pushed:** the proposer's clone differs from \`${commit.slice(0, 12)}\`. The approval binds the differences, which you cannot read here.`,
    items.map((item) => `- ${item}`).join("\n"),
  );
}

/** What the approver cannot read, and what an approval does not bind. */
export function renderHidden(action: ExecutionAction): string {
  if (action.kind === "workflow_dispatch") return "";
  const [values, files] = [hiddenValues(action), hiddenFiles(action)];
  const { unbound = [], absent = [] } = action.kind === "command" ? action : {};
  return paragraphs(
    action.kind === "command" && renderLocal(action),
    unbound.length > 0 &&
      `⚠️ **Not part of the digest:** the contents of ${named(unbound)}, which the command names. They can change after you approve.`,
    values.length > 0 &&
      `⚠️ **Hidden from you:** the ${values.length > 1 ? "values" : "value"} of ${named(values)}. The approval binds what the proposer has there now, which may be anything. In an argument, \`{{secret:NAME}}\` stands for that value.`,
    files.length > 0 &&
      `⚠️ **Not in the commit:** ${named(files)}. The approval binds the contents, which you cannot read here.`,
    absent.length > 0 && `These parts of the commit are not checked out: ${named(absent)}.`,
  );
}
