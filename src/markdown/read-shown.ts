import type { Shown } from "../core/draft/mention.ts";
import { type Files, MAX_WORD, readName } from "./read-name.ts";
import type { Code } from "./read-passages.ts";

/** A log can be long, so the rest is passed over and nothing is refused. */
const MAX_SHOWN = 100;
/** A site, what may be a path, and a line's number. */
const PATH = /(https?:\/\/[\w.-]+(?::\d+)?|[\w-]+\.(?:com|org|net|io)(?=\/))?([\w@.+/\\-]+)(:\d)?/g;
const BRANCH = /^([│| \u00a0]*)[├└|`+][─-]{1,3} (\S+)/;
const PROPOSING = /\b(propos\w+|suggested|desired|target|new)\b/i;

/** What may be files, in a command, a trace or any other text, or in the drawing of a proposed folder. */
export function readShown(texts: Code[], known: Files): Shown[] {
  const files = new Map<string, Shown>();
  const words = new Map<string, Shown>();
  const seen = new Set<string>();
  for (const { text, lead } of texts) {
    const planned = PROPOSING.test(lead?.text.slice(-200) ?? "") && /[├└]─/.test(text);
    for (const word of planned ? drawnIn(text) : writtenIn(text)) {
      if (files.size === MAX_SHOWN) break;
      if (word.length > MAX_WORD || seen.has(word)) continue;
      seen.add(word);
      const name = withoutDetours(word).replace(/^[./]*\//, "");
      const shape = readName(name, false, known)?.shape;
      if (shape === "file") files.set(name, { name, kind: planned ? "planned" : "file" });
      else if (!planned && words.size < MAX_SHOWN && (shape === "path" || /^\.\/\w[\w-]*$|^[A-Z]{4,}$/.test(word)))
        words.set(name, { name, kind: "word" });
    }
  }
  return [...files.values(), ...words.values()];
}

/** `a/b/../c` is `a/c`. */
function withoutDetours(path: string): string {
  const parts: string[] = [];
  for (const part of path.split("/")) {
    if (part === "..") parts.pop();
    else if (part !== ".") parts.push(part);
  }
  return parts.join("/");
}

/** An address is a page, unless a trace gives it with a line's number. */
export function* writtenIn(text: string): Iterable<string> {
  for (const [, site, path = "", place] of text.matchAll(PATH))
    if (place || !site) yield path.replaceAll("\\", "/").replace(/\.{1,3}$/, "");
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
