import { styleText } from "node:util";

/** Styles text for a terminal, and leaves it plain for a pipe or under NO_COLOR. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}
