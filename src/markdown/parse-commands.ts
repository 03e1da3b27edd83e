import { createHash } from "node:crypto";
import { closest, distance } from "fastest-levenshtein";
import type { Token } from "markdown-it";
import { parseClientAction } from "../core/action/client-action.ts";
import { TooLarge } from "../core/errors.ts";
import { Digest, Oid } from "../core/ids.ts";
import { parsedOnce } from "../core/parsed-once.ts";
import { expand, globProblem } from "../core/policy/glob.ts";
import { readSigned } from "../core/signature/statement.ts";
import { type Command, commandName, type Reference, WITHDRAW } from "../core/thread/command.ts";
import { code } from "./markdown.ts";
import { parseMarkdown } from "./parse-markdown.ts";
import { MAX_ARGUMENT_BYTES } from "./render-arguments.ts";

const MAX_COMMANDS = 20;
const MAX_LENGTH = 65_536;
const MAX_REASON = 2000;
const MAX_PATTERNS = 100;
const MAX_AGENTS = 10;

type Reader = (argument: string, body: string) => Command | string;

/** Each reader returns its command, or what is wrong with the argument. */
const READERS: Record<string, Reader> = {
  approve(argument) {
    if (argument === "") return { name: "approve", reference: null };
    if (/^cancel\b/i.test(argument)) return WITHDRAW;
    const named = argument.replace(/(?<!\S)`?session`?$/i, "");
    const reference = readReference(named);
    if (typeof reference === "string") return reference;
    return { name: "approve", reference, ...(named !== argument && { repeats: true }) };
  },
  revoke(argument) {
    if (!/^(@?[\w-]{1,100})?$/.test(argument)) return "it takes nothing, or one login";
    return { name: "revoke", login: argument.replace("@", "").toLowerCase() || null };
  },
  deny: (argument) => ({ name: "deny", why: reasonIn(argument.replace(/^[:,.!]\s*/, "")) }),
  allow(argument) {
    const words = argument.match(/`[^`]+`|["“][^"“”]+["”]|\S+/g) ?? [];
    const patterns = words.map((word) => word.replace(/^[`"“'](.+)[`"”'],?$|,$/s, "$1")).filter(Boolean);
    let left = MAX_PATTERNS;
    for (const pattern of patterns) {
      const problem = globProblem(pattern);
      if (problem) return `the pattern ${code(pattern)} ${problem}`;
      left -= expand(pattern).length;
      if (left < 0) return `one line takes at most ${MAX_PATTERNS} patterns, counting each alternative in braces`;
    }
    return patterns.some((one) => !one.startsWith("!"))
      ? { name: "allow", patterns }
      : "it takes one or more paths or globs";
  },
  waive(argument) {
    const [, obligation, rest] = /^`?([\w.-]{1,64})`?\s+(.+)$/s.exec(argument) ?? [];
    if (!obligation || !rest) return "it takes an obligation's id, then the digest and the revision";
    const reference = readReference(rest);
    return typeof reference === "string"
      ? reference
      : { name: "waive", obligation: obligation.toLowerCase(), reference };
  },
  objective: (_, body) => readObjective(body),
  accept(argument) {
    const [, prefix, rest = ""] =
      /^(?:sha256:\s*)?([0-9a-f]{12,64})\b(.*)$/s.exec(argument.toLowerCase().replaceAll("`", "")) ?? [];
    const agents = rest.split(/[\s,]+/).filter(Boolean);
    const valid =
      agents.length > 0 && agents.length <= MAX_AGENTS && agents.every((one) => /^@[\w.-]{1,100}(\[bot\])?$/.test(one));
    if (!prefix || !valid) return `it takes the draft's digest, then up to ${MAX_AGENTS} agents, each as \`@login\``;
    return { name: "accept", prefix, agents: agents.map((one) => one.slice(1)) };
  },
  complete: (argument) => (argument === "" ? { name: "complete" } : "it takes nothing"),
  dispatch: readDispatch,
  countersign(argument, body) {
    const [verb, ...words] = argument.split(/\s+/);
    if (verb === "propose") return readPropose(words, body);
    if (verb === "claim") return readClaim(words);
    if (verb === "done") return readDone(words);
    return { name: "countersign", help: argument !== "" };
  },
};

const NAMES = Object.keys(READERS).join("|");
const COMMAND = new RegExp(`^/\\s{0,3}(${NAMES})(?![\\w/-])(.*)$`, "is");

/** A word that may be a command, or nearly one. Most comments have none, and are never parsed. */
const CANDIDATE = /(?<![^\s\u200B])\/\s{0,3}[a-z]/i;

export function parseCommands(body: string): Command[] {
  if (!CANDIDATE.test(body)) return [];
  // The layout of a comment is not signed, so it must not decide which lines count.
  const signed = readSigned(body);
  return readComment(signed && signed !== "unreadable" ? signed.statement.commands.join("\n") : body);
}

/** For the body of GitHub's own Approve, which says by itself what a near miss of `/approve` would. */
export function parseReview(body: string): Command[] {
  return parseCommands(body).filter((one) => one.name !== "near-miss" || one.meant !== "approve");
}

/** A denial's reason as it is kept: without a mail's signature and quote, and cut at the limit. */
export function reasonIn(text: string): string {
  const [why = ""] = text
    .trim()
    .slice(0, 2 * MAX_REASON)
    .replace(/\r\n?/g, "\n")
    .split(/\n-- ?\n|\nOn (?=.{0,200}20\d\d).{0,200}\n?.{0,200}wrote:\s{1,9}>/, 1);
  return (why.length > MAX_REASON ? `${why.slice(0, MAX_REASON - 1)}…` : why.trimEnd()).toWellFormed();
}

const readComment = parsedOnce((body: string): Command[] => {
  const text = body.replace(/\r\n?/g, "\n").replace(/^[\uFEFF\u200B]+/gm, "");
  const own = text.slice(0, Math.min(...QUOTED_MAIL.map((marker) => marker.exec(text)?.index ?? text.length)));
  const { found, problem } = plainLines(own, (line) => COMMAND.test(line));
  const lines = found.map(({ line }) => line);
  // A denial's reason runs on to the next command.
  const whole = found.map(({ line, at }, index) =>
    nameOf(line) === "deny" ? own.slice(at, found[index + 1]?.at).trim() : line,
  );
  if (problem) return refusalsIn(whole, problem);
  if (lines.length > MAX_COMMANDS) return refusalsIn(whole, `one comment holds at most ${MAX_COMMANDS} commands`);
  if (lines.join("").length > MAX_LENGTH)
    return refusalsIn(whole, `the commands of one comment hold at most ${MAX_LENGTH} characters`);
  const commands = whole.map((line) => readLine(line, body));
  return [...commands, ...nearMissIn(own, commands)];
});

/** The first line that is nearly a command, unless the comment has that command too. */
function nearMissIn(text: string, commands: Command[]): Command[] {
  const given = commands.map((one) => commandName(one).split(" ")[0]);
  const missed = (line: string): Command[] => {
    const miss = COMMAND.test(line) ? null : nearMiss(line);
    return miss && !given.includes(miss.meant) ? [{ name: "near-miss", ...miss }] : [];
  };
  const { found, problem } = plainLines(text, (line) => missed(line).length > 0);
  return found[0] && !problem ? missed(found[0].line) : [];
}

/** What other bots call these. */
const SYNONYMS = new Map([
  ["lgtm", "approve"],
  ["reject", "deny"],
  ["unapprove", "revoke"],
]);

/** A few words, and then a yes that ends its line or a no. With a mention or a question mark, it asks someone else. */
const MISPLACED =
  /^[^\s!-@[-`{-~][^@?`<]{0,60}\s\/(?:(approve)(?:\s+[0-9a-f]{12,64}@\d+)?[.!]?$|(deny|revoke)(?![\w/-]))/i;

function nearMiss(line: string): { meant: string; misplaced: boolean } | null {
  const [, yes, no] = MISPLACED.exec(line) ?? [];
  if (yes ?? no) return { meant: `${yes ?? no}`.toLowerCase(), misplaced: true };
  const [, word = "", cancel] =
    /^\/([a-z]{3,13})(?![\w/-]|\.\w)(\s+cancel\b)?/.exec(line.slice(0, 40).toLowerCase()) ?? [];
  const name = word && closest(word, Object.keys(READERS));
  // Two letters that are swapped are two edits, which is too many for a short name otherwise.
  const swapped = [...word].sort().join() === [...name].sort().join();
  const close = word[0] === name[0] && distance(word, name) <= (swapped || name.length > 6 ? 2 : 1);
  const meant = SYNONYMS.get(word) ?? (close ? name : "");
  return meant ? { meant: cancel && meant === "approve" ? "revoke" : meant, misplaced: false } : null;
}

function readLine(line: string, body: string): Command {
  const command = nameOf(line);
  const argument = COMMAND.exec(line)?.[2] ?? "";
  // A phone or a mail program ends a line with a full stop. In a reason, a pattern or a value it is part of the text.
  const bare = ["deny", "allow", "dispatch"].includes(command) ? argument : argument.replace(/(?<!\.)\.$/, "");
  const read = (READERS[command] as Reader)(bare.trim(), body);
  if (typeof read === "string") return { name: "malformed", command, problem: read };
  // Only a digest on its own line narrows a denial to one proposal.
  const below = read.name === "deny" && /^[:,.!\s]{0,9}\n/.test(argument) && /^[0-9a-f]{12}/i.test(read.why);
  return below ? { ...read, why: reasonIn(`- ${read.why}`) } : read;
}

function nameOf(line: string): string {
  return COMMAND.exec(line)?.[1]?.toLowerCase() ?? "";
}

/** What is left of a comment that is past a limit: every no in it, and nothing that lets anything through. */
function refusalsIn(lines: string[], problem: string): Command[] {
  const noes: Command[] = [];
  let dropped: string | undefined;
  for (const line of new Set(lines)) {
    const no = /^\/\s*(deny|revoke|approve\s+cancel)/i.test(line) ? readLine(line, "") : null;
    if (no?.name === "deny") noes.push(no);
    if (no?.name === "revoke") noes.push(no.grantsOnly ? no : { ...no, grantsOnly: true, reduced: true });
    if (no?.name !== "deny") dropped ??= nameOf(line);
    if (noes.length > MAX_COMMANDS) return [WITHDRAW, { name: "deny", why: problem }];
  }
  const note = noes.length > 0 ? ", so it only denies and takes approvals back" : "";
  return dropped ? [...noes, { name: "malformed", command: dropped, problem: problem + note }] : noes;
}

function readReference(argument: string): Reference | string {
  const compact = argument.toLowerCase().replace(/[\s`\u200B]/g, "");
  const [, prefix, revision] = /^(?:sha256:)?([0-9a-f]+)(?:@(\d{1,9}))?$/.exec(compact) ?? [];
  if (prefix === undefined) return "the rest of its line must be a digest and a revision, and nothing else";
  if (prefix.length < 12 || prefix.length > 64) return "a digest takes 12 to 64 hex digits";
  if (revision === undefined) return "the digest must be followed by `@` and the revision";
  return { prefix, revision: Number(revision) };
}

const NONCE = /^[0-9a-f]{32}$/;

/** As `countersign exec` and `request` write it, with the action in a fenced block below. */
function readPropose([nonce = "", commit, wish]: string[], body: string): Command | string {
  const oid = Oid.safeParse(commit).data;
  const json =
    fencesIn(body)
      .find(({ info }) => info === "json")
      ?.content.trim() ?? null;
  if (!NONCE.test(nonce) || !oid || json === null) return "`propose` takes a nonce, a commit and a `json` block";
  const parsed = parseClientAction(json);
  if ("problem" in parsed) return code(parsed.problem);
  return {
    name: "propose",
    nonce,
    commit: oid,
    action: parsed.action,
    ...(wish === "unfinished" && { unfinished: true }),
  };
}

const fencesIn = parsedOnce((body: string): Pick<Token, "info" | "markup" | "content" | "map">[] => {
  const tokens = parseMarkdown(body);
  const fences = tokens instanceof TooLarge ? [] : tokens.filter(({ type, level }) => type === "fence" && level === 0);
  return fences.map(({ info, markup, content, map }) => ({ info: info.trim(), markup, content, map }));
});

/** A block stays on its line, so that a mistake in it is reported where it is. */
function readObjective(body: string): Command | string {
  const fences = fencesIn(body);
  const [found, second] = fences.filter(({ info }) => info.toLowerCase() === "countersign");
  if (!found && fences.some(({ content }) => /^(criteria|obligations):/m.test(content)))
    return "a block of terms has to have the word `countersign` after its opening backticks";
  if (!found) return { name: "objective" };
  if (second) return "it takes at most one `countersign` block";
  const { markup, content, map } = found;
  return { name: "objective", block: `${"\n".repeat(map?.[0] ?? 0)}${markup}countersign\n${content}` };
}

function readClaim([typed = "", nonce = "", now]: string[]): Command | string {
  const reference = readReference(typed);
  const computed = Digest.safeParse(now).data;
  if (typeof reference === "string" || !NONCE.test(nonce) || !computed)
    return "`claim` takes a digest and revision, a nonce and a digest";
  return { name: "claim", nonce, reference, computed };
}

function readDone([named, nonce = "", ...words]: string[]): Command | string {
  const digest = Digest.safeParse(named).data;
  const [, word, exit] = /^(?:(ok|error)|exit=(-?\d{1,10}))$/.exec(words.join(" ")) ?? [];
  if (!digest || !NONCE.test(nonce) || !(word ?? exit))
    return "`done` takes a digest, a nonce, and `exit=N`, `ok` or `error`";
  return { name: "done", digest, nonce, outcome: word ? { ok: word === "ok" } : { exit: Number(exit) || 0 } };
}

const MAX_WORDS = 30;

/** One piece of a word: text in double, single or typographic quotes, or a run of anything else. */
const PIECE =
  /"((?:\\.|[^"\\])*)"|(?<=^|[\s=])'([^']*)'|(?<=^|[\s=])“([^”]*)”|((?:[^\s"'“]|(?<!^|[\s=])['“])+)|(\s+)|(.)/gs;

/** `WORKFLOW [ref=REF] [NAME=VALUE…]`. An input that is itself called `ref` is written `inputs.ref`. */
function readDispatch(argument: string): Command | string {
  if (argument.length > MAX_ARGUMENT_BYTES) return "the inputs are too long to be shown whole";
  const words = [""];
  for (const [, double, single, curly, bare, space, stray] of argument.matchAll(PIECE)) {
    if (stray !== undefined) return "a quote is not closed";
    if (space !== undefined) words.push("");
    else words.push(`${words.pop()}${double?.replace(/\\(["\\])/g, "$1") ?? single ?? curly ?? bare}`);
  }
  const [workflow, ...pairs] = words;
  if (!workflow || workflow.includes("="))
    return "it takes a workflow's file name, then `ref=REF` and `NAME=VALUE` for each input";
  if (pairs.length > MAX_WORDS) return "it has more inputs than GitHub takes";
  let ref: string | null = null;
  const inputs: [string, string][] = [];
  for (const pair of pairs) {
    const [, name, value = ""] = /^([^=]+)=(.*)$/s.exec(pair) ?? [];
    if (name === undefined) return "each input is `NAME=VALUE`, with quotes around a value that has spaces";
    if (name.toLowerCase() !== "ref") inputs.push([name.replace(/^inputs\./, ""), value]);
    else if (ref === null) ref = value;
    else return "`ref` is given twice; an input of that name is written `inputs.ref`";
  }
  return { name: "dispatch", request: { workflow: workflow.replaceAll("`", ""), ref, inputs } };
}

/** Where a mail program starts the message that is being answered, without quoting it line by line. */
const QUOTED_MAIL = [
  /^[ \t]*-{2,40} ?(original|forwarded) message ?-{2,40}/im,
  /^[ \t]*\*{0,2}(from|von|de|van|da):.{0,200}\n[ \t]*\*{0,2}(sent|date|to|gesendet|envoyé|enviado|verzonden|inviato) ?:/im,
  // A date or a time tells this from "On line 42 you wrote:".
  /^(on|am|le|el) (?=.{0,200}(20\d\d|\d[:./-]\d)).{0,400}(wrote|schrieb.{0,200}|écrit|escribió) ?:[ \t]*\n(?!\s{0,20}>)/im,
  /^\S{1,100} left a comment \(/m,
];

const HIDING_TAG =
  /<!--|-->|<(\/?)(blockquote|q|pre|code|samp|kbd|tt|var|del|s|strike|details|textarea|script|style)(?=[\s>]|$)/gi;

/** A screenshot as GitHub pastes it, or the end of a folded section. Markdown takes the lines below either for HTML. */
const END_OF_HTML = /^(<img\s(?:[^<>"']|"[^"]*"|'[^']*')*>|<\/details>)\s*$/i;

/**
 * The lines of a comment that are `wanted` and stand on their own: in a top-level paragraph, outside quotes, lists,
 * code, links and HTML. No blank line is needed after a list or a screenshot. They are returned as typed, because
 * Markdown would read a glob's stars as emphasis. With a `problem`, they are all that are wanted.
 */
function plainLines(text: string, wanted: (line: string) => boolean): { found: Line[]; problem?: string } {
  const candidates: (Line & { indented: boolean })[] = [];
  // Each candidate is tagged, so that it can be found again among the parser's tokens.
  const tag = createHash("sha256").update(text).digest("hex").slice(0, 16);
  const tagged = text.replace(/(?<![^\n])[^\n/]*\/[^\n]*/g, (typed, at: number) => {
    const line = typed.trim();
    if (!wanted(line)) return typed;
    const index = candidates.push({ line, at, indented: !typed.startsWith(line) }) - 1;
    return typed.replace(/(?=\S)\/?/, `/${tag}${index}x`);
  });
  const tokens = candidates.length > 0 ? parseMarkdown(tagged) : [];
  if (tokens instanceof TooLarge) return { found: candidates, problem: `the comment has ${tokens.message}` };
  const opening = new RegExp(`^\\s*/${tag}(\\d+)x`);
  const found = [...lineStarts(tokens)].flatMap(({ content, nested }) => {
    const line = candidates[Number(opening.exec(content)?.[1])];
    // Markdown joins even a line at the margin to the list item above it.
    return line === undefined || (nested && line.indented) ? [] : line;
  });
  return { found };
}

interface Line {
  line: string;
  /** Where in the text it starts. */
  at: number;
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
