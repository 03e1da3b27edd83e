import { globProblem } from "../core/glob.ts";

/** What one task-list item names. */
export interface Task {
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
const NEGATION =
  /^(not|never|without|except|excluding|don['’]?t|doesn['’]?t|avoid|leave|keep|no|unchanged|untouched|unlike|outside)$/;
const DELETION = /^(delete|remove|drop)[sd]?$/;
const FILLER =
  /^(the|a|an|and|or|all|both|old|unused|obsolete|legacy|dead|stale|entire|whole|files?|folders?|director(y|ies)|also|then)$/;
const RUNNING = /^(run|runs|dispatch|trigger)$/;
const PASSING = /^(pass(es|ing)?|green|succeeds?)$/;
const EXTENSION =
  /\.(md|rst|txt|json|ya?ml|toml|lock|ini|cfg|xml|html|css|scss|sql|sh|[cm]?[jt]sx?|vue|py|rb|go|mod|sum|rs|java|kts?|gradle|cs|php|swift|c|h|cc|cpp|hpp|exs?|tf|proto)$/i;
const NOT_A_PATH =
  /^(and\/or|either\/or|ci\/cd|i\/o|n\/a|a\/b|w\/o?|ui\/ux|tcp\/ip|read\/write|on\/off|yes\/no|(node|next|vue|nuxt|react|express|three|d3|chart)\.js|[\d/.]+)$/i;

/** Reads a task's Markdown by fixed rules, one clause at a time. In doubt a word is not scope. */
export function readTask(markdown: string): Task {
  const task: Task = { paths: [], deletions: [], exclusions: [], workflows: [], checks: [] };
  // A link's text may be a path. Its target never is.
  const text = markdown.replace(/\]\([^)\s]*\)/g, "]");
  let clause: string[] = [];
  for (const word of [...(text.match(WORD) ?? []), "."]) {
    const opens = /^\(?(but|without|except|excluding|while)$/i.test(word);
    if (opens) readClause(clause.splice(0), task);
    clause.push(word);
    if (/[.;!?]$/.test(word)) {
      readClause(clause, task);
      clause = [];
    }
  }
  return task;
}

function readClause(words: string[], task: Task): void {
  const plain = words.map((word) => word.toLowerCase().replace(/^[(*_[]+|[)*_\],.;:!?]+$/g, ""));
  const passing = plain.some((word) => PASSING.test(word));
  const firstNegation = plain.findIndex((word) => NEGATION.test(word));
  // "`a` stays untouched" negates backwards.
  const negatedFrom =
    plain.some((word) => /^(unchanged|untouched|must)$/.test(word)) && firstNegation >= 0 ? 0 : firstNegation;
  const checks = passing ? namedChecks(words, plain) : [];
  task.checks.push(...checks.map((index) => unquote(words[index] as string)));
  const testsPass =
    /\b(tests?|test suite|ci)( (must|should|still|all|are|is|stays?|remains?|keeps?|continue to))* (pass|green|succeed)|\bpass(es|ing)? (all |the )*tests\b/;
  if (checks.length === 0 && testsPass.test(plain.filter(Boolean).join(" "))) task.checks.push(null);
  let deleting = false;
  for (const [index, word] of words.entries()) {
    const path = checks.includes(index) ? null : asPath(word);
    const lower = plain[index] as string;
    if (path === null) deleting = DELETION.test(lower) || (deleting && (lower === "" || FILLER.test(lower)));
    else if (negatedFrom >= 0 && index >= negatedFrom) task.exclusions.push(path);
    else {
      const workflow = /^(?:\.github\/workflows\/)?([^/]+\.ya?ml)$/.exec(path)?.[1];
      const running = plain.slice(0, index).some((one) => RUNNING.test(one));
      const editing = plain
        .slice(0, index)
        .some((one) => /^(edit|update|change|fix|add|modify|rewrite|refactor)$/.test(one) || DELETION.test(one));
      if (workflow && (running || !editing)) task.workflows.push(workflow);
      if (!workflow || !running) task.paths.push(path);
      if (deleting) task.deletions.push(path);
    }
  }
}

/** The places of quoted words that stand beside "check" or "job", or right before "passes". */
function namedChecks(words: string[], plain: string[]): number[] {
  const isCheck = (index: number): boolean => /^(checks?|jobs?)$/.test(plain[index] ?? "");
  const hasCheck = plain.some((_, index) => isCheck(index));
  const passesAfter = (index: number): boolean =>
    /^((must|should|is|stays) )?(pass|green|succeed)/.test(plain.slice(index + 1, index + 3).join(" "));
  return [...words.keys()].filter((index) => {
    const word = words[index] as string;
    if (!/^[`"]/.test(word))
      return (
        isCheck(index + 1) &&
        passesAfter(index + 1) &&
        !/^(the|all|every|each|a|ci|status|required|and)$/.test(plain[index] as string) &&
        asPath(word) === null
      );
    return isCheck(index - 1) || isCheck(index + 1) || (asPath(word) === null && (hasCheck || passesAfter(index)));
  });
}

function unquote(word: string): string {
  return word.replace(/^[`"]+|[`"]+$/g, "").trim();
}

function asPath(word: string): string | null {
  const quoted = /^[`"]/.test(word);
  const bare = quoted
    ? unquote(word)
    : word.replace(/^[(['“‘]+|[)\]'”’,.;:!?]+$/g, "").replace(/^(\*\*|\*|_)([^*/].*[^*/])\1$/, "$2");
  const path = bare.replace(/^\.\//, "");
  if (
    /\s|:|^[@#!<~$-]|^\/\/|(^|\/)\.\.(\/|$)/.test(path) ||
    NOT_A_PATH.test(path) ||
    !/[\p{L}\p{N}]|\/|^\*\*$/u.test(path)
  )
    return null;
  const shaped =
    path.includes("/") ||
    EXTENSION.test(path) ||
    (quoted && /\*|^\.[\w.-]+$|^(Dockerfile|Makefile|Gemfile|LICENSE|CODEOWNERS|README)$/.test(path));
  return shaped && globProblem(path) === null && (quoted || path !== "**") ? path : null;
}
