import type { Token } from "markdown-it";

const BOX = /^\[[ xX]\]\s+/;
/** What stands under such a heading or lead-in is not part of the work. */
const OUT_OF_SCOPE =
  /\b(out[ -]of[ -]scope|not in scope|non-?goals?|(do not|don.t|won.t|must not|never) (do|touch|change|edit|modify)|off[ -]limits|unchanged|follow-?ups?|future work)\b/i;
/** And this tells how the fault was met, or where to read more. */
const ASIDE =
  /\b(repro(duc\w+)?|workarounds?)\b|^\W*(references?|see also|resources|environment|system info|logs?|alternatives?( considered)?)\W*$/i;

/** A paragraph, a heading, a list's item, a table's row or a code block of names alone. A quote is an `aside` too. */
export interface Passage {
  /** Its source, less its box, its HTML and what is struck out. */
  text: string;
  kind: "task" | "item" | "prose" | "listing" | "aside";
  /** The passage that leads into its list or table. */
  lead: Passage | null;
  outOfScope: boolean;
}

export interface Code {
  text: string;
  /** The passage before it. */
  lead: Passage | null;
}

/** What an issue says, and apart from that its code blocks. */
export function passagesOf(tokens: Token[]): { passages: Passage[]; code: Code[] } {
  const code: Code[] = [];
  const passages: Passage[] = [];
  const leads: (Passage | null)[] = [];
  const asides = new Set<Passage | null>();
  let quoted = 0;
  let last: Passage | null = null;
  let section: { tag: string; outOfScope: boolean } | null = null;
  let row: string[] | null = null;
  for (const [index, token] of tokens.entries()) {
    if (token.type.startsWith("blockquote_")) quoted += token.nesting;
    const isCode = /^(fence|code_block)$/.test(token.type) && !token.info.includes("countersign");
    if (quoted > 0) {
      if (isCode || token.type === "inline") {
        const text = isCode ? token.content : textOf(token);
        passages.push({ text, kind: "aside", lead: last, outOfScope: section?.outOfScope ?? false });
      }
      continue;
    }
    if (/^(\w+_list|table)_open$/.test(token.type)) leads.push(last);
    if (/^(\w+_list|table)_close$/.test(token.type)) last = leads.pop() ?? null;
    if (token.type === "tr_open") row = [];
    if (token.type === "inline" && row) row.push(textOf(token));
    // A code block with one word on each line is a list of files.
    const listing = isCode && token.type === "fence" && !/\S[ \t]+\S/.test(token.content);
    const inAside = section?.outOfScope === false || asides.has(last);
    if (listing && !inAside)
      passages.push({ text: token.content, kind: "listing", lead: last, outOfScope: section !== null });
    else if (isCode && !section?.outOfScope) code.push({ text: token.content, lead: last });
    if (row ? token.type !== "tr_close" : token.type !== "inline") continue;

    const text: string = row?.join(" : ") ?? textOf(token);
    const first = row !== null || tokens[index - 2]?.type === "list_item_open";
    row = null;
    const tag = leads.length === 0 ? headingOf(tokens[index - 1], text) : null;
    if (tag && (section === null || tag <= section.tag)) {
      const outOfScope = OUT_OF_SCOPE.test(text);
      section = outOfScope || ASIDE.test(text) ? { tag, outOfScope } : null;
    }
    const lead = leads.at(-1) ?? null;
    const kind = !first ? "prose" : BOX.test(token.content) ? "task" : "item";
    last = { text, kind, lead, outOfScope: section?.outOfScope ?? false };
    const aside = kind !== "task" && (section?.outOfScope === false || asides.has(lead));
    if (aside || (/:\W{0,3}$/.test(text) && ASIDE.test(text))) asides.add(last);
    if (aside) last.kind = "aside";
    passages.push(last);
  }
  return { passages, code };
}

/** A short line that is bold, or that ends in a colon, serves as the lowest kind of heading. */
function headingOf(opening: Token | undefined, text: string): string | null {
  if (opening?.type === "heading_open") return opening.tag;
  return /^(\*\*[^*\n]{1,60}\*\*:?(\n|$)|[^\n.]{1,40}:$)/.test(text) ? "h7" : null;
}

function textOf({ content, children }: Token): string {
  let [text, from] = ["", 0];
  for (const { type, content: html } of children ?? []) {
    if (type !== "html_inline") continue;
    const at = content.indexOf(html, from);
    if (at < 0) break;
    // Taking the placeholder out of `src/<name>/a.ts` would leave all of `src/`.
    const placeholder = /^<[\w-]+>$/.test(html) && content[at - 1] === "/";
    const struck = /^<\/?(s|del|strike)>$/i.test(html);
    text += content.slice(from, at) + (struck ? "~~" : placeholder ? html : /^<\/?code>$/i.test(html) ? "`" : " ");
    from = at + html.length;
  }
  return (text + content.slice(from))
    .replace(BOX, "")
    .replace(/\\`|`{3}/g, "`")
    .replace(/~~[^~]*~~/g, " ");
}
