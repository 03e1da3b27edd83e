import { cut } from "../core/cut.ts";
import { groupBy } from "../core/lists.ts";
import { printable } from "../core/printable.ts";
import { PRINTED_DIGITS } from "../core/verdict/next-step.ts";
import { captionOf, type InboxItem } from "../review/waiting.ts";

const HEADINGS = ["#", "AGENT", "CLASS", "AGE", "EXPIRY", "DIGEST", "LOOK"];
const AGENT_COLUMNS = 12;
const LEAST_TITLE_COLUMNS = 16;
const UNITS = Object.entries({ d: 86_400_000, h: 3_600_000, m: 60_000 });

/** When an approval that is given `now` would stop being enough. */
export function expiryOf({ report: { asks } }: InboxItem, now: number): number | null {
  return asks ? Math.min(now + asks.lasts, asks.expires ?? Infinity) : null;
}

/** One line for each, under its repository's name. A title gets what is left of the width. */
export function inboxTable(waiting: InboxItem[], width: number, now: number): string[] {
  const cells = new Map(waiting.map((one) => [one, cellsOf(one, now)]));
  const rows = [HEADINGS, ...cells.values()];
  const widths = HEADINGS.map((_, at) => rows.reduce((most, row) => Math.max(most, row[at]?.length ?? 0), 0));
  const line = (row: string[], title: string): string => {
    const start = row.map((cell, at) => cell.padEnd((widths[at] ?? 0) + 1)).join("");
    return start + cut(title, Math.max(LEAST_TITLE_COLUMNS, width - start.length));
  };
  return [
    line(HEADINGS, "WHAT"),
    ...[...groupBy(waiting, ({ repository }) => repository)].flatMap(([repository, items]) => [
      "",
      printable(repository),
      ...items.map((one) => line(cells.get(one) ?? [], whatOf(one)).trimEnd()),
    ]),
  ];
}

function cellsOf(item: InboxItem, now: number): string[] {
  const { number, since, digest, look, report } = item;
  const expiry = expiryOf(item, now);
  return [
    `#${number}`,
    cut((report.asks?.agent ?? "-").replace(/\[bot\]$/, ""), AGENT_COLUMNS),
    report.asks?.class ?? "-",
    span(now - since),
    expiry === null ? "-" : span(expiry - now),
    digest.slice(0, PRINTED_DIGITS),
    look,
  ];
}

/** Each has its kind in front, so that no title can pass for a call. */
function whatOf(item: InboxItem): string {
  const { kind, draft } = item;
  return `${kind === "pull_request" ? (draft ? "draft" : "PR") : kind}: ${captionOf(item)}`;
}

function span(milliseconds: number): string {
  const [unit, size] = UNITS.find(([, size]) => milliseconds >= size) ?? ["m", 60_000];
  return `${Math.max(0, Math.floor(milliseconds / size))}${unit}`;
}
