import { describe, expect, test } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { matchPaths } from "../../src/core/policy/glob.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { toPath } from "../../src/core/verdict/risk.ts";
import { type Draft, deriveDraft } from "../../src/markdown/derive-draft.ts";
import { renderDraft } from "../../src/markdown/render-draft.ts";
import { policyOf } from "../core/examples.ts";
import { HOSTILE_BODIES } from "./hostile-bodies.ts";

function draftOf(body: string, policy = DEFAULT_POLICY): Draft {
  const draft = deriveDraft(body, policy);
  if ("problems" in draft) throw new Error(JSON.stringify(draft.problems));
  return draft;
}

function may(body: string, kind: "modify" | "delete", path: string): boolean {
  return draftOf(body).criteria.some(
    ({ paths, changes }) => changes.includes(kind) && matchPaths(paths, "permits")(toPath(path)),
  );
}

const scopeOf = (task: string): string[] => draftOf(`- [ ] ${task}`).criteria.flatMap(({ paths }) => paths);

test.for<[string, string[]]>([
  ["Refactor `src/auth` to use sessions", ["src/auth"]],
  ["Update README.md, docs/**/*.md and ./src/a.ts.", ["README.md", "docs/**/*.md", "src/a.ts"]],
  ["Fix **src/a.ts** (see [the guide](https://example.com/a/b.md))", ["src/a.ts"]],
  ["Fix the crash at src/a.ts:42 and `src/b.ts#L7-L9`", ["src/a.ts", "src/b.ts"]],
  ["Slim the `Dockerfile`", ["Dockerfile"]],
  ["Fix the crash when no user is set in `src/a.ts`", ["src/a.ts"]],
  ["`src/a.ts` must not crash on empty input", ["src/a.ts"]],
  ["Refactor `src/auth` and don't change behaviour", ["src/auth"]],
  ["Refactor `src/auth`, with the API unchanged", ["src/auth"]],
  ["Refactor `src/auth` and keep `src/api` unchanged", ["src/auth", "!src/api"]],
  ["Refactor `src/**` except `src/api`", ["src/**", "!src/api"]],
  ["Run the formatter, then update `config.yml`", ["config.yml"]],
  ["Add src/<name>/index.ts", ["src/<name>/index.ts"]],
  ["Fix ~~`src/a.ts`~~ `src/b.ts` <!-- and `**` -->", ["src/b.ts"]],
  ["Speed up CI/CD and/or Node.js 24/7, as in https://example.com/a.md, for @acme/core", []],
  ["Make it **faster** ** everywhere", []],
  ["Read `../secrets` and `~/notes`", []],
])("%s gives the scope %j", ([task, paths]) => {
  expect(scopeOf(task)).toEqual(paths);
});

test.for([
  "Do not touch `src/billing`",
  "**Don’t** edit `src/api` or `src/billing`",
  "Never change shared code, e.g. `src/billing`",
  "We shouldn't modify `src/billing`",
  "You cannot change `src/billing`",
  "No changes to `src/billing`",
  "Make no edits in `src/billing`",
  "Change nothing in `src/billing`",
  "Leave `src/billing` alone",
  "Skip `src/billing`",
  "Tidy up without touching `src/billing`",
  "Tidy everything other than `src/billing`",
  "Tidy everything apart from `src/billing`",
  "Edit `src/api` instead of `src/billing`",
  "`src/billing` should not change",
  "`src/billing` mustn't be modified",
  "`src/billing` and `src/api` are not to be touched",
  "`src/billing` stays as is",
  "`src/billing`, `src/api` and the schema remain untouched",
  "`src/billing` is off-limits",
  "`src/billing` is out of scope",
  "Out of scope: `src/billing`",
  "`src/billing`: do not touch",
  "Add no dependencies to `src/billing`",
  "`src/billing` must not change in any way",
  "`src/billing` must not be rewritten",
  "Do not rename, move or edit `src/billing`",
  "The helpers in `src/billing` must not be changed",
  "Out of scope: `src/api`, and the schema in `src/billing`",
])("%s takes it out of every task's scope", (task) => {
  const body = `- [ ] Refactor \`src/**\`\n- [ ] ${task}`;
  expect([may(body, "modify", "src/a.ts"), may(body, "modify", "src/billing/a.ts")]).toEqual([true, false]);
});

test.for<[string, boolean]>([
  ["Delete `src/a.ts`", true],
  ["Delete the `src` directory (nothing uses it)", true],
  ["Remove `src/b.ts` and `src/a.ts`, then run the formatter", true],
  ["Remove the unused files `src/b.ts`, `src/a.ts` and `src/c.ts`.", true],
  ["Remove the `src` folder and `src/a.ts` entirely", true],
  ["Delete src/a.ts, which nothing imports", true],
  ["Remove `src/a.ts` from the repository", true],
  ["Delete `src/a.ts` and update `src/b.ts`", true],
  ["Delete `src/b.ts` and update `src/a.ts`", false],
  ["Remove dead code from `src/a.ts`", false],
  ["Remove `legacy()` in `src/a.ts`", false],
  ["Remove the unused `src/a.ts` imports", false],
  ["Remove `src/a.ts` and `src/b.ts` references from the docs", false],
  ["Drop `src/a.ts`'s default export", false],
  ["Remove `src/a.ts` from the build", false],
  ["Drop support for Node 18 in `src/a.ts`", false],
  ["Clean up `src/a.ts`", false],
  ["Do not delete `src/a.ts`", false],
])("%s allows deleting src/a.ts: %s", ([task, allowed]) => {
  expect(may(`- [ ] ${task}`, "delete", "src/a.ts")).toBe(allowed);
});

test.for<[string, string[]]>([
  ["All tests must still pass", ["test"]],
  ["CI is green", ["test"]],
  ["`npm test` passes", ["test"]],
  ["The tests in `test/auth` still pass", ["test"]],
  ["The `lint` and `build (linux)` checks pass", ["build (linux)", "lint"]],
  ["The typecheck job is green", ["typecheck"]],
  ["Add tests for the parser", []],
])("%s asks for the checks %j", ([task, checks]) => {
  expect(draftOf(`- [ ] ${task}`).obligations.map(({ check }) => check)).toEqual(checks);
});

test("the policy says which check the tests are", () => {
  const policy = policyOf("obligations: [{ id: tests, check: unit, app: 7 }]");
  expect(draftOf("- [ ] Tests pass", policy).obligations).toEqual([{ id: "tests", check: "unit", app: 7 }]);
});

test("running a workflow is not editing it, nor the reverse", () => {
  const { criteria } = draftOf("- [ ] Run `deploy.yml`\n- [ ] Fix `.github/workflows/ci.yml`");
  expect(criteria).toMatchObject([
    { paths: [], workflows: ["deploy.yml"] },
    { paths: [".github/workflows/ci.yml"], workflows: [] },
  ]);
});

test("only task-list items count, and the draft names those that give no scope", () => {
  const draft = draftOf(
    "\uFEFF1. [x] Fix `a.ts`\r\n   * [ ] Make it nice\r\n\r\nSee `b.ts`.\r\n\r\n- `c.ts`\r\n\r\n> - [ ] `d.ts`\r\n\r\n```\r\n- [ ] `e.ts`\r\n```\r\n<!--\r\n- [ ] `f.ts`\r\n-->",
  );
  expect(draft).toMatchObject({ criteria: [{ id: "task-1", paths: ["a.ts"] }], idle: ["Make it nice"] });
  expect(renderDraft(draft, digest({}), 1)).toContain("give **no scope**:\n\n- `Make it nice`");
});

describe("a countersign block", () => {
  const block = (yaml: string): string => `- [ ] Fix \`a.ts\`\n\n\`\`\`countersign\n${yaml}\n\`\`\`\n`;

  test("takes the place of the tasks", () => {
    expect(draftOf(block("criteria:\n  - { id: old, paths: [lib/**], changes: [delete] }"))).toMatchObject({
      exact: true,
      criteria: [{ id: "old", paths: ["lib/**"], changes: ["delete"] }],
    });
  });

  test("has its mistakes reported by the issue's own lines", () => {
    expect(deriveDraft(block("criteria: []\nobligatons: []"), DEFAULT_POLICY)).toMatchObject({
      problems: [{ line: 5, message: expect.stringContaining("obligations") }],
    });
    expect(deriveDraft(block("") + block(""), DEFAULT_POLICY)).toMatchObject({ problems: [{ line: 8 }] });
  });

  test("cannot hide a glob in the middle of a long pattern", () => {
    const pattern = `{${"a".repeat(240)},**,${"b".repeat(240)}}`;
    const draft = draftOf(block(`criteria: [{ id: a, paths: ["${pattern}"] }]`));
    expect(renderDraft(draft, digest({}), 1)).toContain(pattern);
  });
});

test.for(HOSTILE_BODIES)("a task full of %s is refused", ([, filler]) => {
  const long = `- [ ] a${filler.replaceAll("\n", " ")}`;
  expect(deriveDraft(long, DEFAULT_POLICY)).toMatchObject({ problems: [{ line: 1 }] });
});

test.for(HOSTILE_BODIES)("many tasks full of %s allow no deletion", ([, filler]) => {
  const body = `- [ ] a${filler.slice(-1900).replaceAll("\n", " ")}\n`.repeat(5);
  expect(may(body, "delete", "a/b")).toBe(false);
});

test("tasks under an out-of-scope heading give no scope, and those under the next heading do", () => {
  const body =
    "## Tasks\n- [ ] Fix `src/a`\n## Out of scope\n- [ ] Fix `src/b`\n### Later\n- [ ] Fix `src/c`\n## Docs\n- [ ] Fix `docs/d`";
  expect(draftOf(body).criteria.flatMap(({ paths }) => paths)).toEqual(["src/a", "docs/d"]);
});

test.for([
  ["- [ ] Tidy\n".repeat(101), "countersign block"],
  [`- [ ] ${"a".repeat(2001)}`, "countersign block"],
  [`- [ ] Edit ${Array.from({ length: 201 }, (_, at) => `a/${at}`).join(" ")}`, "whole folders"],
  ["a\n".repeat(10_001), "to a comment"],
] as const)("text %# is past a limit, and is told the way out", ([body, wayOut]) => {
  expect(deriveDraft(body, DEFAULT_POLICY)).toMatchObject({ problems: [{ message: expect.stringContaining(wayOut) }] });
});
