import type { Token } from "markdown-it";
import { wordsOf } from "../core/draft/likeliest.ts";
import type { DefaultBranch, Mention, Shown } from "../core/draft/mention.ts";
import { resolveChecks } from "../core/draft/resolve-checks.ts";
import { type Named, resolvePaths, type Scope } from "../core/draft/resolve-paths.ts";
import { filesAmong, resolveShown } from "../core/draft/resolve-shown.ts";
import { TooLarge } from "../core/errors.ts";
import { parsedOnce } from "../core/parsed-once.ts";
import type { Terms } from "../core/policy/contract.ts";
import { distinct, hasScope, object, obligation, rules, scope } from "../core/policy/fields.ts";
import { expand } from "../core/policy/glob.ts";
import { parseYaml } from "../core/policy/parse-yaml.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Problem } from "../core/policy/problem.ts";
import { atOnce } from "../core/steps.ts";
import { parseMarkdown } from "./parse-markdown.ts";
import { leadsTo, readMentions, spaced, WORD } from "./read-mentions.ts";
import { type Files, readName, unsureNames, withLinkedPaths } from "./read-name.ts";
import { type Code, type Passage, passagesOf } from "./read-passages.ts";
import { readShown, writtenIn } from "./read-shown.ts";

const MAX_WORDS = 10_000;
const MAX_ASIDES = 10_000;
const MAX_NAMES = 500;
const MAX_PATTERNS = 200;
/** The files that open the items of a list after such words may be new. */
const SPLITTING = /\b(split|extract|break (up|down|out)|new (files|modules|components))\b/i;
const USE_A_BLOCK = "state the terms in a countersign block";

const block = object({ criteria: rules(object(scope).refine(...hasScope)), obligations: rules(obligation) });

export interface Draft extends Terms, Omit<Scope, "criteria"> {
  /** The text of each task that names no path, glob, workflow or check. */
  idle: string[];
  /** The terms come from a `countersign` block, and nothing else was read. */
  exact: boolean;
  /** The obligations' checks that no job is known to give. */
  unknown: string[];
}

/** The text in its parts, before the repository is asked. */
interface Parts {
  /** The passages' `text` as it is read. */
  texts: string[];
  passages: Passage[];
  code: Code[];
}

/** What the text says, once the repository has told which of its words are files. */
interface Wishes {
  words: string[];
  names: Named[];
  shown: Shown[];
  checks: (string | null)[];
  idle: string[];
}

type Refused = { problems: Problem[] };

const problem = (line: number, message: string): Refused => ({ problems: [{ line: line + 1, column: 1, message }] });
const TOO_MANY = problem(
  0,
  `there are more than ${MAX_PATTERNS} patterns and obligations, counting each alternative in braces; name whole folders`,
);

/** The terms that an issue's text gives, by fixed rules, in the repository at `url`. */
export function deriveDraft(
  { title, body }: { title: string; body: string },
  policy: Policy,
  repository: DefaultBranch & { url: string },
): Draft | Refused {
  const { url } = repository;
  const project = url.slice(url.lastIndexOf("/") + 1);
  const read = readIssue(body, title, url, filesAmong(readUnsure(body, title, url), repository));
  if ("problems" in read) return read;
  const draft: Draft =
    "names" in read
      ? {
          ...resolvePaths(
            read.names,
            repository,
            resolveShown(read.shown, { project, words: read.words }, repository, policy),
          ),
          ...resolveChecks(read.checks, policy, repository.jobs),
          idle: read.idle,
          exact: false,
        }
      : { ...read, idle: [], exact: true, unresolved: [], contested: [], unknown: [] };
  const patterns = new Set(draft.criteria.flatMap(({ paths, workflows }) => [...paths, ...workflows]));
  return [...patterns].flatMap(expand).length + draft.obligations.length > MAX_PATTERNS ? TOO_MANY : draft;
}

const readUnsure = parsedOnce((body: string, title: string, url: string): string[] => {
  const parts = partsOf(body, title, url);
  if (!("texts" in parts)) return [];
  const written = [...parts.texts, ...parts.code.map(({ text }) => text)].flatMap((text) => [...writtenIn(text)]);
  return unsureNames([...parts.texts.flatMap((text) => text.match(WORD) ?? []), ...written], MAX_NAMES);
});

const readIssue = parsedOnce((body: string, title: string, url: string, files: string[]): Wishes | Terms | Refused => {
  const parts = partsOf(body, title, url);
  if (!("texts" in parts)) return parts;
  const wishes = fromPassages(parts, new Set(files));
  const many = wishes.names.length + wishes.checks.length > MAX_NAMES;
  return many ? problem(0, `the text has more than ${MAX_NAMES} names of files and checks; ${USE_A_BLOCK}`) : wishes;
});

function partsOf(body: string, title: string, url: string): Parts | Terms | Refused {
  const tokens = parseMarkdown(body.replace(/^\uFEFF/, ""));
  if (tokens instanceof TooLarge) return problem(0, `the text has ${tokens.message}; move the long part to a comment`);
  const blocks = tokens.filter(
    ({ type, info, level }) => type === "fence" && level === 0 && info.trim().toLowerCase() === "countersign",
  );
  if (blocks[1]) return problem(blocks[1].map?.[0] ?? 0, "there is more than one countersign block");
  if (blocks[0]) return hasManyBraces(blocks[0].content.match(WORD) ?? []) ? TOO_MANY : fromBlock(blocks[0]);
  const { passages: inBody, code } = passagesOf(tokens);
  // An aside can be a long log, so it is cut short and never refused.
  let room = MAX_ASIDES;
  const kept = inBody.filter(({ kind, text }) => {
    if (kind === "aside") room -= text.length;
    return kind !== "aside" || room >= 0;
  });
  const passages: Passage[] = [{ text: title, kind: "prose", lead: null, outOfScope: false }, ...kept];
  const texts = passages.map(({ text }) => spaced(withLinkedPaths(text, url)));
  const words = texts.flatMap((text, at) => (passages[at]?.kind === "aside" ? [] : (text.match(WORD) ?? [])));
  if (words.length > MAX_WORDS) return problem(0, `the text has more than ${MAX_WORDS} words; ${USE_A_BLOCK}`);
  return hasManyBraces(words) ? TOO_MANY : { passages, texts, code };
}

/** Braces are slow to expand, so they are counted first. */
function hasManyBraces(words: string[]): boolean {
  return words.filter((word) => /^[^{]*\{[^\s,]*,\S/.test(word)).length > MAX_PATTERNS;
}

function fromBlock({ content, map }: Token): Terms | Refused {
  const parsed = atOnce(parseYaml(content, block));
  if ("value" in parsed) return parsed.value;
  return { problems: parsed.problems.map((problem) => ({ ...problem, line: problem.line + (map?.[0] ?? 0) + 1 })) };
}

/** Each task has a criterion of its own, and all the other passages share one. */
function fromPassages({ passages, texts, code }: Parts, files: Files): Wishes {
  const names = new Map<string, Named>();
  const planned = new Map<string, Shown>();
  const open: Code[] = [];
  const checks: Wishes["checks"] = [];
  const idle: string[] = [];
  const leads = new Set([...passages, ...code].map(({ lead }) => lead));
  const handedDown = new Map<Passage | null, Mention["intent"]>();
  let tasks = 0;
  for (const [index, passage] of passages.entries()) {
    const { kind, lead, outOfScope } = passage;
    const text = texts[index] as string;
    const given = outOfScope ? "spare" : (handedDown.get(lead) ?? "point");
    const setting = {
      intent: kind === "task" && given === "point" ? "edit" : given,
      listed: kind === "task" || kind === "item",
      files,
    } as const;
    if (leads.has(passage)) handedDown.set(passage, leadsTo(text, setting));
    const reading = readMentions(text, setting);
    open.push({ text: reading.open.join(" "), lead: null });
    if (kind === "aside") continue;
    const parts = SPLITTING.test(lead?.text.slice(-200) ?? "") ? openingFiles(text, files) : [];
    const isTask = kind === "task" && !outOfScope;
    const id = isTask ? `task-${++tasks}` : "text";
    for (const mention of reading.mentions) {
      const { name, intent, shape } = mention;
      if (intent === "doubt") continue;
      if (index === 0) mention.titled = true;
      if ((intent === "point" || intent === "edit") && parts.includes(name)) mention.intent = "extend";
      if (kind !== "listing" || intent === "spare") names.set(JSON.stringify([id, mention]), { ...mention, id });
      else if (shape === "file" && intent === "create") planned.set(name, { name, kind: "planned" });
    }
    checks.push(...reading.checks);
    if (isTask && reading.mentions.length + reading.checks.length === 0) idle.push(passage.text);
  }
  const meant = code.filter(({ lead }) => handedDown.get(lead) !== "spare");
  // What is to be made or deleted is taken as it is written, and not as another file of that name.
  const literal = [...names.values()].filter(({ intent }) => /^(create|extend|delete)$/.test(intent));
  const settled = new Set([...literal.map(({ name }) => name), ...planned.keys()]);
  const shown = readShown([...open, ...meant], files).filter(({ name }) => !settled.has(name));
  return {
    words: distinct(open.flatMap(({ text }) => wordsOf(text))),
    names: [...names.values()],
    shown: [...[...planned.values()].slice(0, MAX_PATTERNS + 1), ...shown],
    checks: distinct(checks),
    idle,
  };
}

function openingFiles(text: string, files: Files): string[] {
  const names = (text.slice(0, 500).match(WORD) ?? [])
    .filter((word) => word !== ",")
    .map((word) => readName(word, false, files));
  const end = names.findIndex((name) => name?.shape !== "file");
  return names.slice(0, end < 0 ? undefined : end).flatMap((one) => one?.name ?? []);
}
