import { readFileSync } from "node:fs";
import MarkdownIt from "markdown-it";

export interface Cell {
  text: string;
  spans: string[];
}

export interface Page {
  text: string;
  fences(language: string): string[];
  /** The rows of the table whose header starts with these cells. */
  table(...header: string[]): Cell[][];
}

export function readPage(name: string): Page {
  const text = readFileSync(new URL(`../../docs/${name}`, import.meta.url), "utf8");
  const tokens = new MarkdownIt().parse(text, {});
  const tables: Cell[][][] = [];
  for (const [index, { type }] of tokens.entries()) {
    if (type === "table_open") tables.push([]);
    if (type === "tr_open") tables.at(-1)?.push([]);
    const inline = tokens[index + 1];
    if (inline && (type === "th_open" || type === "td_open")) {
      const spans = (inline.children ?? [])
        .filter((child) => child.type === "code_inline")
        .map(({ content }) => content);
      tables.at(-1)?.at(-1)?.push({ text: inline.content, spans });
    }
  }
  return {
    text,
    fences: (language) =>
      tokens.filter(({ type, info }) => type === "fence" && info === language).map(({ content }) => content),
    table(...header) {
      const found = tables.find(([first]) => header.every((title, index) => first?.[index]?.text === title));
      if (!found) throw new Error(`${name} has no table headed ${header}`);
      return found.slice(1);
    },
  };
}
