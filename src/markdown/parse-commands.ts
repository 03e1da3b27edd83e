import { parseClientAction } from "../core/action/client-action.ts";
import { Digest, Oid } from "../core/ids.ts";
import { globProblem } from "../core/policy/glob.ts";
import type { Command, Reference } from "../core/thread/command.ts";
import { WITHDRAW } from "../core/thread/command.ts";
import { commandLines, fencedBlock } from "./command-lines.ts";
import { code } from "./markdown.ts";

const MAX_COMMANDS = 20;
const MAX_REASON = 300;
const MAX_PATTERNS = 100;
const MAX_AGENTS = 10;

type Reader = (argument: string, body: string) => Command | string;

/** Each reader returns its command, or what is wrong with the argument. */
const READERS: Record<string, Reader> = {
  approve(argument) {
    if (argument === "") return { name: "approve", reference: null };
    if (/^cancel\b/i.test(argument)) return WITHDRAW;
    const reference = readReference(argument);
    return typeof reference === "string" ? reference : { name: "approve", reference };
  },
  revoke(argument) {
    if (!/^(@?[\w-]{1,100})?$/.test(argument)) return "it takes nothing, or one login";
    return { name: "revoke", login: argument.replace("@", "").toLowerCase() || null };
  },
  deny(argument) {
    return {
      name: "deny",
      why: argument
        .replace(/^[:,.!]\s*/, "")
        .slice(0, MAX_REASON)
        .toWellFormed(),
    };
  },
  allow(argument) {
    const words = argument.match(/`[^`]+`|["“][^"“”]+["”]|\S+/g) ?? [];
    const patterns = words.map((word) => word.replace(/^[`"“'](.+)[`"”'],?$|,$/s, "$1")).filter(Boolean);
    if (patterns.length > MAX_PATTERNS) return `one line takes at most ${MAX_PATTERNS} patterns`;
    const bad = patterns.find(globProblem);
    if (bad) return `the pattern ${code(bad)} ${globProblem(bad)}`;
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
  objective: () => ({ name: "objective" }),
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
    return { name: "countersign", help: argument !== "" };
  },
};

const COMMAND = new RegExp(`^/\\s{0,3}(${Object.keys(READERS).join("|")})(?![\\w/-])(.*)$`, "is");

export function parseCommands(body: string): Command[] {
  const lines = commandLines(body, COMMAND);
  const commands = lines.slice(0, MAX_COMMANDS).map((line): Command => {
    const [, typed = "", argument = ""] = COMMAND.exec(line) ?? [];
    const command = typed.toLowerCase();
    // A phone or a mail program ends a line with a full stop. In a reason, a pattern or a value it is part of the text.
    const bare = ["deny", "allow", "dispatch"].includes(command) ? argument : argument.replace(/(?<!\.)\.$/, "");
    const read = (READERS[command] as Reader)(bare.trim(), body);
    return typeof read === "string" ? { name: "malformed", command, problem: read } : read;
  });
  if (lines.length <= MAX_COMMANDS) return commands;
  return [{ name: "malformed", command: "countersign", problem: `one comment holds at most ${MAX_COMMANDS} commands` }];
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
function readPropose([nonce = "", commit]: string[], body: string): Command | string {
  const oid = Oid.safeParse(commit).data;
  const json = fencedBlock(body, "json");
  if (!NONCE.test(nonce) || !oid || json === null) return "`propose` takes a nonce, a commit and a `json` block";
  const parsed = parseClientAction(json);
  return "problem" in parsed ? code(parsed.problem) : { name: "propose", nonce, commit: oid, action: parsed.action };
}

function readClaim([typed = "", nonce = "", now]: string[]): Command | string {
  const reference = readReference(typed);
  const computed = Digest.safeParse(now).data;
  if (typeof reference === "string" || !NONCE.test(nonce) || !computed)
    return "`claim` takes a digest and revision, a nonce and a digest";
  return { name: "claim", nonce, reference, computed };
}

const MAX_WORDS = 30;

/** One piece of a word: text in double, single or typographic quotes, or a run of anything else. */
const PIECE =
  /"((?:\\.|[^"\\])*)"|(?<=^|[\s=])'([^']*)'|(?<=^|[\s=])“([^”]*)”|((?:[^\s"'“]|(?<!^|[\s=])['“])+)|(\s+)|(.)/gs;

/** `WORKFLOW [ref=REF] [NAME=VALUE…]`. An input that is itself called `ref` is written `inputs.ref`. */
function readDispatch(argument: string): Command | string {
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
