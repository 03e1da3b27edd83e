import MarkdownIt from "markdown-it";
import { Html } from "../../core/html.ts";
import { patchView } from "./patch-view.ts";

const markdown = new MarkdownIt({ html: true, linkify: true, breaks: true }).disable("image");

const VOID_TAGS = new Set(["br", "hr"]);
const TAGS = new Set(
  (
    "a b blockquote br code del details em h1 h2 h3 h4 h5 h6 hr i ins kbd li ol p pre s samp strong sub summary sup " +
    "table tbody td th thead tr ul"
  ).split(" "),
);

const MARKUP = /<!--[\s\S]*?(?:-->|$)|<(\/?)([a-z][a-z0-9]*)(\s[^<>]*|\/)?>|[<>]/gi;
const DIFF_BLOCK = /<pre><code class="language-diff">([^<]*)<\/code><\/pre>/g;
const COMMAND_BLOCK = /<pre><code>\/[a-z]+\s[^<]*<\/code><\/pre>/g;

export function renderMarkdown(text: string): Html {
  const rendered = markdown
    .render(text)
    .replace(/<li>\[([ x])\] /gi, (_, mark: string) => `<li>${mark === " " ? "☐" : "☑"} `)
    .replace(/(?<=<blockquote>\n<p>)\[!(NOTE|TIP|IMPORTANT|WARNING|CAUTION)\]/g, "<strong>$1</strong>");
  return new Html(
    sanitize(rendered)
      .replace(DIFF_BLOCK, (_, patch: string) => patchView(new Html(patch)).markup)
      .replace(COMMAND_BLOCK, '<div class="command">$&<button type="button">Use in a comment</button></div>'),
  );
}

/** Writes each allowed tag afresh, closes what was left open, and turns every other angle bracket into text. */
function sanitize(markup: string): string {
  const open: string[] = [];
  const closeFrom = (depth: number): string =>
    open
      .splice(depth)
      .reverse()
      .map((tag) => `</${tag}>`)
      .join("");
  const clean = markup.replace(MARKUP, (match: string, slash?: string, name = "", attributes = "") => {
    if (match.startsWith("<!--")) return "";
    const tag: string = name.toLowerCase();
    if (!TAGS.has(tag)) return match.replaceAll("<", "&lt;").replaceAll(">", "&gt;");
    if (slash) return open.includes(tag) ? closeFrom(open.lastIndexOf(tag)) : "";
    if (!VOID_TAGS.has(tag)) open.push(tag);
    return `<${tag}${keptAttribute(tag, attributes)}>`;
  });
  return clean + closeFrom(0);
}

function keptAttribute(tag: string, attributes: string): string {
  if (tag === "a") return /\shref="(?:https?:\/\/|[/#])[^"]*"/.exec(attributes)?.[0] ?? "";
  if (tag === "code") return /\sclass="language-diff"/.exec(attributes)?.[0] ?? "";
  if (tag === "ol") return /\sstart="\d+"/.exec(attributes)?.[0] ?? "";
  if (tag === "details") return /\sopen\b/.test(attributes) ? " open" : "";
  const alignment = /^t[dh]$/.test(tag) && /text-align:(right|center)/.exec(attributes)?.[1];
  return alignment ? ` class="${alignment}"` : "";
}
