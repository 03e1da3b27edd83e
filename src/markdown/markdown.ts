/**
 * This folder reads commands and tasks from people's Markdown, and writes what the App says. A renderer is given its
 * conclusion and its lines, and decides nothing. Anyone's text goes through `code` or `exact`, so it stays text.
 */
import { type Change, pathBytes } from "../core/action/pull-request-action.ts";
import type { Account } from "../core/ids.ts";
import { replaceLookAlikes } from "../core/look-alikes.ts";

const MAX_SHOWN = 400;
const MAX_NAMED = 10;

/** Controls, bidi marks, blanks other than one plain space, and whatever else has no glyph of its own. */
const UNSEEN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}\u2800]|(?! )\p{Zs}|^ | $| (?= )/gu;
const SHORT_ESCAPES: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

export function escapeCharacter(character: string): string {
  const hex = (character.codePointAt(0) as number).toString(16).padStart(4, "0");
  return SHORT_ESCAPES[character] ?? (hex.length > 4 ? `\\u{${hex}}` : `\\u${hex}`);
}

/** A line of a file with nothing hidden in it. Tabs and spaces stay as they are. */
export function visible(line: string): string {
  return line.replace(UNSEEN, (found) => (found === " " || found === "\t" ? found : escapeCharacter(found)));
}

function span(text: string, limit = MAX_SHOWN): string {
  const shown = text.length > limit ? `${text.slice(0, limit / 2)}…${text.slice(-limit / 2)}` : text;
  const ticks = "`".repeat(Math.max(0, ...(shown.match(/`+/g) ?? []).map((run) => run.length)) + 1);
  const pad = /^`|`$|^$/.test(shown) ? " " : "";
  return `${ticks}${pad}${shown.toWellFormed()}${pad}${ticks}`;
}

/** Anyone's text as a code span, in which GitHub links, mentions and renders nothing. */
export function code(text: string): string {
  return span(text.replace(UNSEEN, escapeCharacter));
}

/** Text that has to be read exactly. If any of it needs an escape it goes in double quotes, so no two texts look alike. */
export function exact(text: string): string {
  return span(unambiguous(text));
}

/** The same, never cut short: for terms that someone is asked to accept. */
export function whole(text: string): string {
  return span(unambiguous(text), Number.POSITIVE_INFINITY);
}

function unambiguous(text: string): string {
  const escaped = replaceLookAlikes(text.replace(/["\\]/g, "\\$&"), escapeCharacter).replace(UNSEEN, escapeCharacter);
  // A letter and a combining accent would pass for the accented letter.
  const distinct = text === text.normalize() ? escaped : escaped.replace(/[^ -~]/gu, escapeCharacter);
  return distinct === text && text !== "" ? text : `"${distinct}"`;
}

export function pathOf(change: Change): string {
  return span(spelledPath(change));
}

/** A path as `exact` spells it, and not as Markdown. */
export function spelledPath(change: Change): string {
  if ("path" in change) return unambiguous(change.path);
  const bytes = pathBytes(change).toString("latin1");
  return `"${bytes.replace(/[^!#-[\]-~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, "0")}`)}"`;
}

/** Names someone without notifying them. */
export function who(account: Account): string {
  return code(account.login);
}

export function count(amount: number, noun: string): string {
  // The first use of a locale takes 15 ms.
  const digits = amount < 1000 ? amount : amount.toLocaleString("en-US");
  return `${digits} ${noun}${amount === 1 ? "" : "s"}`;
}

export function list(items: string[], type: "conjunction" | "disjunction" = "conjunction"): string {
  return new Intl.ListFormat("en-GB", { type }).format(items);
}

/** The first ten, and then how many `others` there are. */
export function some(items: string[], others: string): string[] {
  return items.length > MAX_NAMED ? [...items.slice(0, MAX_NAMED), `${items.length - MAX_NAMED} ${others}`] : items;
}

export function fence(lines: string[], language = ""): string {
  const ticks = "`".repeat(Math.max(2, ...(lines.join().match(/`+/g) ?? []).map((run) => run.length)) + 1);
  return [ticks + language, ...lines, ticks].join("\n");
}

type Part = string | false | null | undefined;

/** Joins the parts that are there. */
export function joined(separator: string, parts: Part[]): string {
  return parts.filter(Boolean).join(separator);
}

export function paragraphs(...parts: Part[]): string {
  return joined("\n\n", parts);
}

/** Renders items as lines until `bytes` is used up, and then says how many were left out. */
export function linesWithin<T>(
  items: readonly T[],
  render: (item: T) => string,
  bytes: number,
  rest = (left: number): string => `And ${left} more.`,
): string {
  const lines: string[] = [];
  let used = 0;
  for (const item of items) {
    const line = render(item);
    used += Buffer.byteLength(line) + 1;
    if (used > bytes) return paragraphs(lines.join("\n"), rest(items.length - lines.length));
    lines.push(line);
  }
  return lines.join("\n");
}

/** The words for each case of a union, by the field that tells the cases apart. */
export type Wording<T, By extends keyof T> = {
  [Case in T[By] & string]: string | ((one: T & Record<By, Case>) => string);
};

export function inWords<T, By extends keyof T>(one: T, by: By, wording: Wording<T, By>): string {
  const words = wording[one[by] as T[By] & string] as string | ((one: T) => string);
  return typeof words === "string" ? words : words(one);
}
