import type { Shown } from "../core/draft/mention.ts";
import { MAX_WORD, readName } from "./read-name.ts";
import type { Code } from "./read-passages.ts";

/** A log can be long, so the rest is passed over and nothing is refused. */
const MAX_SHOWN = 50;
/** What may be a path, and the line's number after it as compilers and stack traces write it. */
const PATH = /([\w@.+/\\-]+)(:\d|", line \d|\(\d| on line \d)?/g;
const DIFF_HEADER = /^(?:\+\+\+ b|--- a)(?=\/)|^diff --git .*/gm;
const BRANCH = /^([│| \u00a0]*)[├└|`+][─-]{1,3} (\S+)/;
const PROPOSING = /\b(propos\w+|suggested|desired|target|new)\b/i;

/** The files that code blocks show: in a trace, a diff or a snippet, or in the drawing of a proposed folder. */
export function readCode(blocks: Code[]): Shown[] {
  const shown = new Map<string, Shown>();
  const seen = new Set<string>();
  for (const { text, lead, aside } of blocks) {
    const planned = !aside && PROPOSING.test(lead?.text.slice(-200) ?? "") && /[├└]─/.test(text);
    for (const word of planned ? drawnIn(text) : writtenIn(text, aside)) {
      if (shown.size === MAX_SHOWN) return [...shown.values()];
      if (word.length > MAX_WORD || seen.has(word)) continue;
      seen.add(word);
      const name = readName(word, false);
      if (name?.shape === "file" && !name.name.includes("node_modules/"))
        shown.set(name.name, { name: name.name, kind: planned ? "planned" : "traced" });
    }
  }
  return [...shown.values()];
}

/** A name without a line's number is often the reporter's own file: among steps to reproduce, or without a folder. */
function* writtenIn(text: string, aside: boolean): Iterable<string> {
  for (const [, path = "", place] of text.replace(DIFF_HEADER, "").matchAll(PATH))
    if (place || (!aside && path.includes("/"))) yield path.replace(/^([./\\]*[/\\])?/, "").replaceAll("\\", "/");
}

/** The whole path of each entry in a drawing like that of `tree`. */
function* drawnIn(text: string): Iterable<string> {
  let above: { indent: number; path: string }[] = [];
  for (const line of text.split("\n")) {
    const [, margin, name] = BRANCH.exec(line) ?? [];
    if (margin === undefined) {
      const top = /^\s*([\w.][\w./-]*)/.exec(line)?.[1];
      if (top) above = [{ indent: -1, path: top.replace(/\/$/, "") }];
      continue;
    }
    while ((above.at(-1)?.indent ?? -1) >= margin.length) above.pop();
    const path = `${above.at(-1)?.path ?? "."}/${name?.replace(/\/$/, "")}`;
    above.push({ indent: margin.length, path });
    yield path;
  }
}
