import type { Token } from "markdown-it";
import { TooLarge } from "../core/errors.ts";
import { parsedOnce } from "../core/parsed-once.ts";
import type { Criterion, Obligation, Terms } from "../core/policy/contract.ts";
import { distinct, GITHUB_ACTIONS, hasScope, object, obligation, rules, scope } from "../core/policy/fields.ts";
import { expand, globProblem } from "../core/policy/glob.ts";
import { parseYaml } from "../core/policy/parse-yaml.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { Problem } from "../core/policy/problem.ts";
import { atOnce } from "../core/steps.ts";
import { joined } from "./markdown.ts";
import { parseMarkdown } from "./parse-markdown.ts";

const MAX_TASKS = 100;
const MAX_TASK_LENGTH = 2000;
const MAX_WORDS = 10_000;
const MAX_PATTERNS = 200;
const USE_A_BLOCK = "state the terms in a countersign block";
const BOX = /^\[[ xX]\]\s+/;

/** The tasks under such a heading are not part of the work. */
const OUT_OF_SCOPE =
  /\b(out[ -]of[ -]scope|not in scope|non-?goals?|(do not|don.t|won.t) (do|touch|change)|follow-?ups?|future work)\b/i;

const block = object({ criteria: rules(object(scope).refine(...hasScope)), obligations: rules(obligation) });

export interface Draft extends Terms {
  /** The text of each task that names no path, glob, workflow or check. */
  idle: string[];
  /** The terms come from a `countersign` block, and the tasks were not read. */
  exact: boolean;
}

/** The terms that an issue's text gives, by fixed rules. */
export const deriveDraft = parsedOnce((body: string, policy: Policy): Draft | { problems: Problem[] } => {
  const problem = (line: number, message: string) => ({ problems: [{ line: line + 1, column: 1, message }] });
  const tokens = parseMarkdown(body.replace(/^\uFEFF/, ""));
  if (tokens instanceof TooLarge) return problem(0, `the text has ${tokens.message}; move the long part to a comment`);
  const blocks = tokens.filter(
    ({ type, info, level }) => type === "fence" && level === 0 && info.trim().toLowerCase() === "countersign",
  );
  if (blocks[1]) return problem(blocks[1].map?.[0] ?? 0, "there is more than one countersign block");
  const tasks = tasksOf(tokens);
  if (!blocks[0] && tasks.length > MAX_TASKS)
    return problem(0, `there are more than ${MAX_TASKS} tasks; ${USE_A_BLOCK}`);
  const long = !blocks[0] && tasks.find(({ content }) => content.length > MAX_TASK_LENGTH);
  if (long)
    return problem(long.map?.[0] ?? 0, `this task is longer than ${MAX_TASK_LENGTH} characters; ${USE_A_BLOCK}`);
  const texts = blocks[0] ? [] : tasks.map(textOf);
  const words = texts.flatMap((text) => text.match(WORD) ?? []);
  if (words.length > MAX_WORDS) return problem(0, `the tasks have more than ${MAX_WORDS} words; ${USE_A_BLOCK}`);
  const tooMany = problem(
    0,
    `there are more than ${MAX_PATTERNS} patterns and obligations, counting each alternative in braces; name whole folders`,
  );
  // Braces are slow to expand, so they are counted first.
  const braced = (blocks[0]?.content.match(WORD) ?? words).filter((word) => /^[^{]*\{[^\s,]*,\S/.test(word));
  if (braced.length > MAX_PATTERNS) return tooMany;
  const draft = blocks[0] ? fromBlock(blocks[0]) : fromTasks(texts, policy);
  if ("problems" in draft) return draft;
  const patterns = new Set(draft.criteria.flatMap(({ paths, workflows }) => [...paths, ...workflows]));
  return [...patterns].flatMap(expand).length + draft.obligations.length > MAX_PATTERNS ? tooMany : draft;
});

function fromBlock({ content, map }: Token): Draft | { problems: Problem[] } {
  const parsed = atOnce(parseYaml(content, block));
  if ("value" in parsed) return { ...parsed.value, idle: [], exact: true };
  return { problems: parsed.problems.map((problem) => ({ ...problem, line: problem.line + (map?.[0] ?? 0) + 1 })) };
}

/** The first paragraph of each task-list item outside quotes. */
function tasksOf(tokens: Token[]): Token[] {
  let quoted = 0;
  let outOfScope: string | null = null;
  return tokens.filter((token, index) => {
    if (token.type === "heading_open" && (outOfScope === null || token.tag <= outOfScope)) {
      outOfScope = OUT_OF_SCOPE.test(tokens[index + 1]?.content ?? "") ? token.tag : null;
    }
    if (token.type.startsWith("blockquote_")) quoted += token.nesting;
    const first = token.type === "inline" && tokens[index - 2]?.type === "list_item_open";
    return first && quoted === 0 && outOfScope === null && BOX.test(token.content);
  });
}

/** A task's source, less its box, its HTML and what is struck out. */
function textOf({ content, children }: Token): string {
  // Taking the placeholder out of `src/<name>/a.ts` would leave all of `src/`.
  const isPlaceholder = (html: string): boolean => /^<[\w-]+>$/.test(html) && content.includes(`/${html}`);
  const hidden = (children ?? []).filter((child) => child.type === "html_inline" && !isPlaceholder(child.content));
  return hidden
    .reduce((rest, html) => rest.replace(html.content, " "), content.replace(BOX, ""))
    .replace(/~~[^~]*~~/g, " ");
}

function fromTasks(texts: string[], policy: Policy): Draft {
  const tasks = texts.map((text, index) => ({ ...readTask(text), text, id: `task-${index + 1}` }));
  // "Do not touch `src/billing`" holds for the whole objective.
  const exclusions = distinct(tasks.flatMap((task) => task.exclusions)).map((path) => `!${path}`);
  const within = (paths: string[]): string[] => (paths.length > 0 ? [...distinct(paths), ...exclusions] : []);
  const criteria = tasks.flatMap(({ id, paths, workflows, deletions }): Criterion[] => {
    const kept = paths.filter((path) => !deletions.includes(path));
    return [
      { id, paths: within(kept), workflows: distinct(workflows), changes: ["add", "modify"] },
      { id, paths: within(deletions), workflows: [], changes: ["add", "modify", "delete"] },
    ];
  });
  return {
    criteria: criteria.filter(hasScope[0]),
    obligations: distinct(tasks.flatMap(({ checks }) => checks).map((check) => obligationFor(check, policy))),
    idle: tasks
      .filter((task) => [task.paths, task.workflows, task.exclusions, task.checks].flat().length === 0)
      .map(({ text }) => text),
    exact: false,
  };
}

/** The policy's obligation of that name, if it has one. Otherwise the check is taken to be a GitHub Actions job. */
function obligationFor(named: string | null, policy: Policy): Obligation {
  const slug = (named ?? "tests").toLowerCase().replace(/[^a-z0-9]+/g, "-");
  const id = slug.replace(/^-|-$/g, "").slice(0, 64) || "check";
  const check = (named ?? "test").slice(0, 200).toWellFormed();
  return policy.obligations.find((one) => one.check === check || one.id === id) ?? { id, check, app: GITHUB_ACTIONS };
}

/** What one task-list item names. */
interface Task {
  paths: string[];
  /** Paths that it says to delete, which are in `paths` too. */
  deletions: string[];
  /** Paths that it says to leave alone. */
  exclusions: string[];
  workflows: string[];
  /** Named checks. Null stands for "tests pass". */
  checks: (string | null)[];
}

const WORD = /``[^`]+``|`[^`]+`|"[^"]+"|[^\s`"]+/g;
/** These two are tested on the words from some place on. This one puts the paths after it out of scope. */
const NEGATION =
  /^(not|never|nothing|neither|without|except|excluding|cannot|dont|doesnt|\w+n['’]t|avoid|leave|leaving|keep|keeping|skip|ignore|unlike|outside|other than|apart from|instead of|rather than|no(?! longer))( |$)/;
/** And this one the paths around it, as in "`a` should not change". */
const LEFT_ALONE =
  /^(unchanged|untouched|off[ -]limits|out[ -]of[ -]scope|as[ -]is|(not|never|cannot|\w+n['’]t) (to )?((be|get) \w+|changed|touched|edited|modified|in scope|(change|touch|edit|modify)( it| them)?$)|(must|should|may|will) ?(not|never|n['’]t) change)( |$)/;
const DELETION = /^(delete|remove|drop)[sd]?$/;
/** What can follow a path that is itself to be deleted, unlike the "imports" of "remove the `a` imports". */
const AFTER_DELETION =
  /^($|(entirely|completely|altogether|too|as|since|because|once|after|now|if|when|which|that|so|in favou?r|from (the |this )?(repo|repository|project|codebase|tree))( |$))/;
const EDITING = /^(edit|update|change|fix|add|modify|rewrite|refactor)$/;
const FOLDER = /^(folders?|director(y|ies))$/;
const TEST_COMMAND = /^((npm|pnpm|yarn|bun)( run)? test|(cargo|go|make|mvn|dotnet|mix) test|pytest)( |$)/;
const FILLER =
  /^(the|a|an|and|or|all|both|old|unused|obsolete|legacy|dead|stale|entire|whole|files?|folders?|director(y|ies)|also|then)$/;
const RUNNING = /^(run|runs|dispatch|trigger)$/;
const PASSING = /^(pass(es|ing)?|green|succeeds?)$/;
const EXTENSION =
  /\.(md|rst|txt|json|ya?ml|toml|lock|ini|cfg|xml|html|css|scss|sql|sh|[cm]?[jt]sx?|vue|py|rb|go|mod|sum|rs|java|kts?|gradle|cs|php|swift|c|h|cc|cpp|hpp|exs?|tf|proto)$/i;
const NOT_A_PATH =
  /^(and\/or|either\/or|ci\/cd|i\/o|n\/a|a\/b|w\/o?|ui\/ux|tcp\/ip|read\/write|on\/off|yes\/no|(node|next|vue|nuxt|react|express|three|d3|chart)\.js|[\d/.]+)$/i;

/** Reads a task's Markdown by fixed rules, one clause at a time. In doubt a word is not scope. */
function readTask(markdown: string): Task {
  const task: Task = { paths: [], deletions: [], exclusions: [], workflows: [], checks: [] };
  // A link's text may be a path. Its target never is.
  const text = markdown.replace(/\]\([^)\s]*\)/g, "]");
  const clause: string[] = [];
  for (const word of [...(text.match(WORD) ?? []), "."]) {
    const opens = /^\(?(but|without|except|excluding|while)$/i.test(word);
    if (opens) readClause(clause.splice(0), task);
    clause.push(word);
    if (/[.;!?]$/.test(word) && !/^\(?(e\.g|i\.e|etc|incl|esp)\.$/i.test(word)) readClause(clause.splice(0), task);
  }
  return task;
}

function readClause(words: string[], task: Task): void {
  const plain = words.map((word) => word.toLowerCase().replace(/^[(*_[]+|(?<![)*_\],.;:!?])[)*_\],.;:!?]+$/g, ""));
  const checks = plain.some((word) => PASSING.test(word)) ? namedChecks(words, plain) : [];
  const names = checks.map((index) => unquote(words[index] as string));
  task.checks.push(...names.map((name) => (TEST_COMMAND.test(name) ? null : name)));
  const testsPass =
    /\b(tests?|test suite|ci)( (in|under|for) \S+)?( (must|should|still|all|are|is|stays?|remains?|keeps?|continue to))* (pass|green|succeed)|\bpass(es|ing)? (all |the )*tests\b/;
  if (checks.length === 0 && testsPass.test(from(plain, 0, plain.length))) task.checks.push(null);
  const paths = words.map((word, index) =>
    checks.includes(index) ? null : asPath(word, FOLDER.test(plain[index + 1] ?? "")),
  );
  if (!paths.some(Boolean)) return;
  const tells = plain.map((word, index) => !paths[index] && !isFiller(word));
  let negated = false;
  let verb: "run" | "edit" | null = null;
  for (const phrase of phrasesOf(words, plain, tells)) {
    const said = phrase.map((index) => plain[index] as string).filter(Boolean);
    const leftAlone = said.some((_, at) => LEFT_ALONE.test(from(said, at)));
    // "Out of scope: `a`, and also the schema in `b`" goes on past its phrase.
    negated ||= LEFT_ALONE.test(from(said, 0));
    let deleting = false;
    for (const index of phrase) {
      const [path, lower] = [paths[index], plain[index] as string];
      if (!path) {
        // "When no user is set" describes the fault, and forbids nothing.
        const describes = lower === "no" && /^(when|if|where)$/.test(plain[index - 1] ?? "");
        negated ||= !describes && NEGATION.test(from(plain, index));
        deleting = DELETION.test(lower) || (deleting && isFiller(lower));
        verb = RUNNING.test(lower) ? "run" : EDITING.test(lower) || DELETION.test(lower) ? "edit" : verb;
      } else if (negated || leftAlone) task.exclusions.push(path);
      else {
        const workflow = /^(?:\.github\/workflows\/)?([^/]+\.ya?ml)$/.exec(path)?.[1];
        if (workflow && verb !== "edit") task.workflows.push(workflow);
        if (!workflow || verb !== "run") task.paths.push(path);
        if (!deleting) continue;
        const next = phrase.find((other) => other > index && tells[other]);
        const ends = next === undefined || words[next]?.startsWith("(") || AFTER_DELETION.test(from(plain, next));
        if (ends) task.deletions.push(path);
      }
    }
  }
}

function from(plain: string[], index: number, length = 6): string {
  return joined(" ", plain.slice(index, index + length));
}

function isFiller(word: string): boolean {
  return word === "" || FILLER.test(word);
}

/** The places of a clause's words, split where a comma or a conjunction starts something other than one more path. */
function phrasesOf(words: string[], plain: string[], tells: boolean[]): number[][] {
  const phrases: number[][] = [[]];
  const meaningful = plain.map((word) => !isFiller(word));
  // Paths that open a clause are the subject of what follows them.
  let onlyPaths = true;
  for (const [index, word] of plain.entries()) {
    const joins = /^(and|so|then|with)$/.test(word) || words[index - 1]?.endsWith(",");
    if (joins && !onlyPaths && tells[meaningful.indexOf(true, index)]) {
      phrases.push([]);
      onlyPaths = true;
    }
    phrases.at(-1)?.push(index);
    onlyPaths &&= !tells[index];
  }
  return phrases;
}

/** The places of quoted words that stand beside "check" or "job", or right before "passes". */
function namedChecks(words: string[], plain: string[]): number[] {
  const isCheck = (index: number): boolean => /^(checks?|jobs?)$/.test(plain[index] ?? "");
  const hasCheck = plain.some((_, index) => isCheck(index));
  const passesAfter = (index: number): boolean =>
    /^((must|should|is|stays) )?(pass|green|succeed)/.test(plain.slice(index + 1, index + 3).join(" "));
  return [...words.keys()].filter((index) => {
    const word = words[index] as string;
    if (/^[`"]/.test(word))
      return isCheck(index - 1) || isCheck(index + 1) || (asPath(word) === null && (hasCheck || passesAfter(index)));
    const vague = /^(the|all|every|each|a|ci|status|required|and)$/.test(plain[index] as string);
    return isCheck(index + 1) && passesAfter(index + 1) && !vague && asPath(word) === null;
  });
}

function unquote(word: string): string {
  return word.replace(/^[`"]+|[`"]+$/g, "").trim();
}

function asPath(word: string, folder = false): string | null {
  const quoted = /^[`"]/.test(word);
  const bare = quoted
    ? unquote(word)
    : word.replace(/^[(['“‘]+|(?<![)\]'”’,.;:!?])[)\]'”’,.;:!?]+$/g, "").replace(/^(\*\*|\*|_)([^*/].*[^*/])\1$/, "$2");
  const path = bare.replace(/^\.\/|(:\d+){1,2}$|#L\d+(-L\d+)?$/g, "");
  const malformed = /\s|:|^[@#!<~$-]|^\/\/|(^|\/)\.\.(\/|$)/.test(path) || !/[\p{L}\p{N}]|\/|^\*\*$/u.test(path);
  if (malformed || NOT_A_PATH.test(path)) return null;
  const shaped =
    path.includes("/") ||
    EXTENSION.test(path) ||
    (quoted && folder) ||
    (quoted && /\*|^\.[\w.-]+$|^(Dockerfile|Makefile|Gemfile|LICENSE|CODEOWNERS|README)$/.test(path));
  return shaped && globProblem(path) === null && (quoted || path !== "**") ? path : null;
}
