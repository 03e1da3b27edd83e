const UNSEEN = /[\p{C}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]|(?! )\p{Zs}/gu;

/** One line with JSON's escapes in place of whatever could move a terminal's cursor, reorder text or hide in it. */
export function printable(text: string): string {
  const escaped = (unit: string): string => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(UNSEEN, (found) => found.split("").map(escaped).join(""));
}

const COLOUR = new RegExp(`${String.fromCharCode(0x1b)}\\[[\\d;]{0,24}m`, "g");

/** A terminal's colour codes hold no text. */
export function withoutColours(text: string): string {
  return text.replace(COLOUR, "");
}
