import { createHash } from "node:crypto";
import MarkdownIt, { type Token } from "markdown-it";

const parser = new MarkdownIt({ html: true });

/** Where a mail program starts the message that is being answered, without quoting it line by line. */
const QUOTED_MAIL = [
  /^[ \t]*-{2,40} ?(original|forwarded) message ?-{2,40}/im,
  /^[ \t]*\*{0,2}(from|von|de|van|da):.{0,200}\n[ \t]*\*{0,2}(sent|date|to|gesendet|envoyé|enviado|verzonden|inviato) ?:/im,
  /^(on|am|le|el) .{0,200}\d.{0,200}(wrote|schrieb.{0,200}|écrit|escribió) ?:[ \t]*\n(?!\s{0,20}>)/im,
  /^\S{1,100} left a comment \(/m,
];

const HIDING_TAG =
  /<!--|-->|<(\/?)(blockquote|q|pre|code|samp|kbd|tt|var|del|s|strike|details|textarea|script|style)(?=[\s>]|$)/gi;

/**
 * The lines of a comment that match `start` and stand on their own: in a top-level paragraph, outside quotes, lists,
 * code, links and HTML. They are returned as typed, because Markdown would read a glob's stars as emphasis.
 */
export function commandLines(body: string, start: RegExp): string[] {
  const text = body.replace(/\r\n?/g, "\n").replace(/^[\uFEFF\u200B]+/gm, "");
  if (!text.split("\n").some((line) => start.test(line.trim()))) return [];
  const lines = text
    .slice(0, Math.min(...QUOTED_MAIL.map((marker) => marker.exec(text)?.index ?? text.length)))
    .split("\n");
  // Each candidate is tagged, so that it can be found again among the parser's tokens.
  const tag = createHash("sha256").update(text).digest("hex").slice(0, 16);
  const tagged = lines.map((line, index) => (start.test(line.trim()) ? line.replace("/", `/${tag}${index}x`) : line));
  const opening = new RegExp(`^\\s*/${tag}(\\d+)x`);
  return [...lineStarts(parser.parse(tagged.join("\n"), {}))]
    .map((content) => lines[Number(opening.exec(content)?.[1])]?.trim())
    .filter((line) => line !== undefined);
}

/** The text that begins each plain line of the document. */
function* lineStarts(tokens: Token[]): Generator<string> {
  const html = { depth: 0, inComment: false };
  for (const [index, token] of tokens.entries()) {
    if (token.type === "html_block") readHtml(token.content, html);
    if (token.type !== "inline") continue;
    const parent = tokens[index - 1] as Token;
    // An e-mail signature's `--` makes a heading of the line above it.
    const plain = parent.level === 0 && (parent.type === "paragraph_open" || /^[-=]/.test(parent.markup));
    let atStart = true;
    let enclosed = 0;
    for (const child of token.children ?? []) {
      if (child.type === "html_inline") readHtml(child.content, html);
      if (/^(link|s)_/.test(child.type)) enclosed += child.nesting;
      const visible = enclosed === 0 && html.depth === 0 && !html.inComment;
      if (plain && atStart && visible && child.type === "text") yield child.content;
      atStart = child.type === "softbreak" || child.type === "hardbreak";
    }
  }
}

function readHtml(source: string, html: { depth: number; inComment: boolean }): void {
  for (const [found, closing] of source.matchAll(HIDING_TAG)) {
    if (found === "<!--" || found === "-->") html.inComment = found === "<!--";
    else if (!html.inComment) html.depth = Math.max(0, html.depth + (closing ? -1 : 1));
  }
}

/** The content of the first top-level fenced block in this language. */
export function fencedBlock(body: string, language: string): string | null {
  const fence = parser
    .parse(body, {})
    .find(({ type, level, info }) => type === "fence" && level === 0 && info.trim() === language);
  return fence?.content.trim() ?? null;
}
