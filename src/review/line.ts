import { visible } from "../markdown/markdown.ts";

export type Style = "bold" | "dim" | "red" | "green" | "yellow" | "cyan";

/** One line for a reviewer to read. Its text may hold anything, so it reaches a terminal only through `rowsOf`. */
export type Line = readonly [text: string, style?: Style];

const TAB = "→   ";
const FOLD = " ↪ ";

/** A line with nothing hidden in it, folded so that no part of it can pass for a line of its own. */
export function rowsOf(text: string, columns: number): string[] {
  const shown = visible(text).replaceAll("\t", TAB);
  if (2 * shown.length <= columns || (shown.length <= columns && /^[ -~]*$/.test(shown))) return [shown];
  const rows: string[] = [];
  let [row, used] = ["", 0];
  const fold = (): void => {
    rows.push(row);
    [row, used] = [FOLD, FOLD.length];
  };
  for (const [word] of shown.matchAll(/ +|[^ ]+/g)) {
    if (word.length < columns / 3 && used + widthOf(word) > columns) fold();
    for (const character of word) {
      const width = widthOf(character);
      if (used + width > columns) fold();
      row += character;
      used += width;
    }
  }
  return [...rows, row];
}

/** Never too little: whatever could be wide counts as two columns. */
function widthOf(text: string): number {
  return text.length + (text.match(/[^ -\u10ff→│·…“”]/g)?.length ?? 0);
}

/** The App's Markdown without its emphasis and links. Code spans hold people's text, and stay as they are. */
export function unmarked(markdown: string): string {
  return markdown.replace(/(`+).*?\1|\*\*|⚠️ | ?\[Compare it .*/g, (found, ticks) => (ticks ? found : ""));
}

/** The lines of the App's Markdown that are outside its fences, which hold people's text. */
export function appsOwnLines(markdown: string): string[] {
  return markdown.replace(/(?<=\n)(`{3,})\w*\n.*?\n\1(?=\n|$)/gs, "").split("\n");
}
