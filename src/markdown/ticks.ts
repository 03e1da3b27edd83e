import { TooLarge } from "../core/errors.ts";
import { parseMarkdown } from "./parse-markdown.ts";

const BOX = /\[[ xX]\]/;
const TASK = /^\[[ xX]\]\s/;

/** Gives a test of whether another text is this one with other boxes ticked. `[x]` in prose or in code is no box. */
export function sameButForTicks(text: string): (other: string) => boolean {
  const own = linesOf(text);
  let tasks: Set<number> | undefined;
  const isTick = (line: string, index: number): boolean => {
    if (line.replace(BOX, "[ ]") !== own[index]?.replace(BOX, "[ ]")) return false;
    tasks ??= taskLines(text);
    return tasks.has(index);
  };
  return (other) => {
    const lines = linesOf(other);
    return lines.length === own.length && lines.every((line, index) => line === own[index] || isTick(line, index));
  };
}

/** Whatever saves a tick may change how lines end. */
function linesOf(text: string): string[] {
  return text.split(/\r\n?|\n/);
}

/** The lines on which a task-list item's text begins. Only markers can stand before its box. */
function taskLines(text: string): Set<number> {
  const tokens = parseMarkdown(text.replace(/^\uFEFF/, ""));
  if (tokens instanceof TooLarge) return new Set();
  const tasks = tokens.filter(
    ({ type, content }, index) =>
      type === "inline" &&
      tokens[index - 1]?.type === "paragraph_open" &&
      tokens[index - 2]?.type === "list_item_open" &&
      TASK.test(content),
  );
  return new Set(tasks.flatMap(({ map }) => map?.[0] ?? []));
}
