import { createHash } from "node:crypto";
import MarkdownIt, { type Token } from "markdown-it";

const parser = new MarkdownIt({ html: true });

/** Where a mail program starts the message that is being answered, without quoting it line by line. */
const QUOTED_MAIL = [
  /^[ \t]*-{2,40} ?(original|forwarded) message ?-{2,40}/im,
  /^[ \t]*\*{0,2}(from|von|de|van|da):.{0,200}\n[ \t]*\*{0,2}(sent|date|to|gesendet|envoyé|enviado|verzonden|inviato) ?:/im,
  // A date or a time tells this from "On line 42 you wrote:".
  /^(on|am|le|el) .{0,200}(20\d\d|\d[:./-]\d).{0,200}(wrote|schrieb.{0,200}|écrit|escribió) ?:[ \t]*\n(?!\s{0,20}>)/im,
  /^\S{1,100} left a comment \(/m,
];

const HIDING_TAG =
  /<!--|-->|<(\/?)(blockquote|q|pre|code|samp|kbd|tt|var|del|s|strike|details|textarea|script|style)(?=[\s>]|$)/gi;

/** A screenshot as GitHub pastes it, or the end of a folded section. Markdown takes the lines below either for HTML. */
const END_OF_HTML = /^(<img\s(?:[^<>"']|"[^"]*"|'[^']*')*>|<\/details>)\s*$/i;

/**
 * The lines of a comment that match `start` and stand on their own: in a top-level paragraph, outside quotes, lists,
 * code, links and HTML. No blank line is needed after a list or a screenshot. They are returned as typed, because
 * Markdown would read a glob's stars as emphasis.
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
  return [...lineStarts(parser.parse(tagged.join("\n"), {}))].flatMap(({ content, nested }) => {
    const line = lines[Number(opening.exec(content)?.[1])];
    // Markdown joins even a line at the margin to the list item above it.
    return line === undefined || (nested && !line.startsWith("/")) ? [] : line.trim();
  });
}

interface Html {
  depth: number;
  inComment: boolean;
}

interface LineStart {
  content: string;
  /** Markdown reads it as part of a list or a block of HTML. */
  nested: boolean;
}

/** The text that begins each plain line of the document. */
function* lineStarts(tokens: Token[]): Generator<LineStart> {
  const html = { depth: 0, inComment: false };
  let quoted = 0;
  for (const [index, token] of tokens.entries()) {
    if (token.type.startsWith("blockquote_")) quoted += token.nesting;
    if (token.type === "html_block") yield* linesBelowHtml(token, html);
    if (token.type !== "inline") continue;
    const parent = tokens[index - 1] as Token;
    // An e-mail signature's `--` makes a heading of the line above it.
    const plain = quoted === 0 && (parent.type === "paragraph_open" || /^[-=]/.test(parent.markup));
    let atStart = true;
    let enclosed = 0;
    for (const child of token.children ?? []) {
      if (child.type === "html_inline") readHtml(child.content, html);
      if (/^(link|s)_/.test(child.type)) enclosed += child.nesting;
      const visible = enclosed === 0 && html.depth === 0 && !html.inComment;
      if (plain && atStart && visible && child.type === "text")
        yield { content: child.content, nested: parent.level > 0 };
      atStart = child.type === "softbreak" || child.type === "hardbreak";
    }
  }
}

/** Reads a block of HTML, and gives the lines of prose that run on from it, up to any that could open a quote or code. */
function* linesBelowHtml({ content, level }: Token, html: Html): Generator<LineStart> {
  let prose = false;
  for (const line of content.split("\n")) {
    if (prose && level === 0 && html.depth === 0 && !html.inComment) yield { content: line, nested: true };
    prose = END_OF_HTML.test(line) || (prose && !/[<>]|```|~~/.test(line) && line.split("`").length % 2 === 1);
    readHtml(line, html);
  }
}

function readHtml(source: string, html: Html): void {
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
