import MarkdownIt, { type Token } from "markdown-it";
import type { Criterion, Obligation, Terms } from "../core/policy/contract.ts";
import { distinct, GITHUB_ACTIONS, hasScope, object, obligation, rules, scope } from "../core/policy/fields.ts";
import { type Problem, parseYaml } from "../core/policy/parse-yaml.ts";
import type { Policy } from "../core/policy/policy.ts";
import { readTask } from "./read-task.ts";

const MAX_TASKS = 100;
const MAX_TASK_LENGTH = 2000;
const MAX_PATTERNS = 200;
const BOX = /^\[[ xX]\]\s+/;

/** The tasks under such a heading are not part of the work. */
const OUT_OF_SCOPE =
  /\b(out[ -]of[ -]scope|not in scope|non-?goals?|(do not|don.t|won.t) (do|touch|change)|follow-?ups?|future work)\b/i;

const parser = new MarkdownIt({ html: true });

const block = object({ criteria: rules(object(scope).refine(...hasScope)), obligations: rules(obligation) });

export interface Draft extends Terms {
  /** The text of each task that names no path, glob, workflow or check. */
  idle: string[];
  /** The terms come from a `countersign` block, and the tasks were not read. */
  exact: boolean;
}

/** The terms that an issue's text gives, by fixed rules. */
export function deriveDraft(body: string, policy: Policy): Draft | { problems: Problem[] } {
  const tokens = parser.parse(body.replace(/^\uFEFF/, ""), {});
  const blocks = tokens.filter(
    ({ type, info, level }) => type === "fence" && level === 0 && info.trim().toLowerCase() === "countersign",
  );
  const problem = (line: number, message: string) => ({ problems: [{ line: line + 1, column: 1, message }] });
  if (blocks[1]) return problem(blocks[1].map?.[0] ?? 0, "there is more than one countersign block");
  const tasks = tasksOf(tokens);
  if (!blocks[0] && tasks.length > MAX_TASKS) return problem(0, `there are more than ${MAX_TASKS} tasks`);
  const long = !blocks[0] && tasks.find(({ content }) => content.length > MAX_TASK_LENGTH);
  if (long) return problem(long.map?.[0] ?? 0, `this task is longer than ${MAX_TASK_LENGTH} characters`);
  const draft = blocks[0] ? fromBlock(blocks[0]) : fromTasks(tasks.map(textOf), policy);
  if ("problems" in draft) return draft;
  const patterns = new Set(draft.criteria.flatMap(({ paths, workflows }) => [...paths, ...workflows]));
  return patterns.size + draft.obligations.length > MAX_PATTERNS
    ? problem(0, `there are more than ${MAX_PATTERNS} patterns and obligations`)
    : draft;
}

function fromBlock({ content, map }: Token): Draft | { problems: Problem[] } {
  const parsed = parseYaml(content, block);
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
  const criteria = tasks.flatMap(({ id, paths, workflows, deletions }): Criterion[] => [
    {
      id,
      paths: within(paths.filter((path) => !deletions.includes(path))),
      workflows: distinct(workflows),
      changes: ["add", "modify"],
    },
    { id, paths: within(deletions), workflows: [], changes: ["add", "modify", "delete"] },
  ]);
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
  const id =
    named === null
      ? "tests"
      : named
          .toLowerCase()
          .replace(/[^a-z0-9]+/g, "-")
          .replace(/^-|-$/g, "")
          .slice(0, 64) || "check";
  const check = (named ?? "test").slice(0, 200).toWellFormed();
  return policy.obligations.find((one) => one.check === check || one.id === id) ?? { id, check, app: GITHUB_ACTIONS };
}
