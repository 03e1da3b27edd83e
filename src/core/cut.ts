import { printable } from "./printable.ts";

const WIDE = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u30ff\uff00-\uff60]/u;

/** Other people's text, made harmless and no wider than so many columns. */
export function cut(text: string, columns: number): string {
  const whole = printable(text);
  let [kept, used] = ["", 0];
  for (const character of whole) {
    used += WIDE.test(character) ? 2 : 1;
    if (used > columns) return `${kept}…`;
    if (used < columns) kept += character;
  }
  return whole;
}
