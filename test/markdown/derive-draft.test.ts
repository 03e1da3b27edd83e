import { describe, expect, test } from "vitest";
import { digest } from "../../src/core/digest.ts";
import { matchPaths } from "../../src/core/policy/glob.ts";
import { toPath } from "../../src/core/verdict/risk.ts";
import { renderDraft } from "../../src/markdown/render-draft.ts";
import { policyOf } from "../core/examples.ts";
import { derive, draftOf, URL } from "./drafts.ts";
import { HOSTILE_BODIES } from "./hostile-bodies.ts";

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
  ["Refactor `src/auth` and keep `src/api` unchanged", ["src/auth"]],
  ["Refactor `src/**` except `src/api`", ["src/**", "!src/api"]],
  ["Run the formatter, then update `config.yml`", ["config.yml"]],
  ["Add src/<name>/main.ts", ["src/<name>/main.ts"]],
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

test.for([
  "Do not touch src/a",
  "Do not go near `src/a.ts`",
  "Note: **don't** open `src/a.ts`",
  "Please do not do anything in `src/a.ts`",
  "Do not put helpers in `src/a.ts`",
  "We won't be refactoring `src/a.ts`",
  "I don't want new code in `src/a.ts`",
  "The agent must not go into `src/a.ts`",
  "No changes to `src/a.ts`",
  "No line of `src/a.ts` may change",
  "Add no dependencies to `src/a.ts`",
  "Change nothing in `src/a.ts`",
  "Tidy up, but not `src/a.ts`",
  "Tidy up without touching `src/a.ts`",
  "No work on `src/a.ts`",
  "You are not to open `src/a.ts`",
  "Not for this PR: `src/a.ts`",
  "Not planned:\n- `src/a.ts`",
])("%j spares the file", (text) => {
  const body = `Refactor \`src/\`.\n\n${text}`;
  expect([may(body, "modify", "src/b.ts"), may(body, "modify", "src/a.ts")]).toEqual([true, false]);
});

test.for([
  "No include guards for `src/a.ts`",
  "No timeout in src/a.ts causes a bug",
  "Error: no default case in a.ts",
  "Nothing happens when I load a.ts",
  "Imports don't resolve from a.ts",
  "Don't hardcode the host in a.ts",
  "It crashes without a network at a.ts:3",
  "No licence header in these:\n- a.ts\n- ci.yml\n- `src/api/`",
  `The chart doesn't [render](${URL}/blob/main/src/a.ts#L5) the key`,
])("%j tells of a fault, and leaves the file mentioned", (body) => {
  expect(draftOf(body).criteria).toMatchObject([{ id: "mentioned", paths: ["src/a.ts"] }]);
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
  expect(draftOf("- [ ] Tests pass", { policy }).obligations).toEqual([{ id: "tests", check: "unit", app: 7 }]);
});

test("running a workflow is not editing it, nor the reverse", () => {
  const { criteria } = draftOf("- [ ] Run `deploy.yml`\n- [ ] Fix `.github/workflows/ci.yml`");
  expect(criteria).toMatchObject([
    { paths: [], workflows: ["deploy.yml"] },
    { paths: [".github/workflows/ci.yml"], workflows: [] },
  ]);
});

test("a task in a quote, a comment or code is none, and the draft names the tasks that give no scope", () => {
  const draft = draftOf(
    "\uFEFF1. [x] Fix `src/a.ts`\r\n   * [ ] Make it nice\r\n\r\n> - [ ] `src/b.ts`\r\n\r\n```\r\n- [ ] `src/b.ts`\r\n```\r\n<!--\r\n- [ ] `src/c.ts`\r\n-->",
  );
  expect(draft).toMatchObject({
    criteria: [
      { id: "task-1", paths: ["src/a.ts"] },
      { id: "mentioned", paths: ["src/b.ts"] },
    ],
    idle: ["Make it nice"],
  });
  expect(renderDraft(draft, digest({}), 1)).toContain("give **no scope**:\n\n- `Make it nice`");
});

/** Each pattern, with a minus before one that may be deleted, and a question mark before one that is only mentioned. */
const termsOf = (body: string, more?: string[]): string[] =>
  draftOf(body, { more }).criteria.flatMap(({ id, paths, changes }) =>
    paths.map((path) => `${changes.includes("delete") ? "-" : ""}${id === "mentioned" ? "?" : ""}${path}`),
  );

test.for<[string, string[]]>([
  ["The retry loop in src/a.ts:3-5 never ends.", ["src/a.ts"]],
  ["Two places:\n\n- session.ts\n- `billing/invoice.ts`", ["src/auth/session.ts", "src/billing/invoice.ts"]],
  ["| File | Fault |\n|-|-|\n| `a.ts` | slow |\n| `b.ts` | do not touch |", ["src/a.ts"]],
  [
    `It is [here](${URL}/blob/main/src/a.ts#L3-L5), and ${URL}/blob/0a1b2c/docs/caf%C3%A9.md.`,
    ["docs/café.md", "src/a.ts"],
  ],
  [`It is in [src/a.ts](${URL}-fork/blob/main/src/a.ts)`, []],
  [`- [x] I agree to [the guidelines](https://example.com/x). I have read ${URL}/blob/main/README.md`, ["?README.md"]],
  ["- [ ] Toggle shown/hidden on `/api/users` and example.com/src/a.ts", []],
  ["- [ ] Fix `index.ts`", ["?src/api/index.ts", "?src/auth/index.ts"]],
  ["Fix `index.ts`. Leave `src/auth` alone.", ["?src/api/index.ts"]],
  ["Fix `util.ts`", ["?src/api/util.ts", "?src/auth/util.ts", "?src/billing/util.ts", "?src/util.ts"]],
  ["Turn on `strict` in tsconfig", ["tsconfig.json"]],
  ["Tidy `**`, but not the tsconfig", ["**", "!**/tsconfig.json"]],
  ["The loop in src/auth/session never ends. Delete src/a. Do not touch src/b.", ["?src/auth/session.ts"]],
  ["See https://github.com/former/shop/blob/main/src/a.ts#L3", ["?src/a.ts"]],
  ["Delete [it](https://github.com/fork/shop/blob/main/src/a.ts)", ["?src/a.ts"]],
  ["Fix https://github.com/fork/shop/blob/main/.github/workflows/ci.yml", []],
  ["Fix https://example.com/acme/shop/blob/main/src/a.ts", []],
  ["`src/api/index.ts` is slow. Split `index.ts`.", ["src/api/index.ts"]],
  ["- [ ] Update the docs and `src`", []],
  ["Everything in `src/` and `docs/**` is slow.", []],
  ["We should refactor `billing/`.", ["src/billing/"]],
  ["Fix `pages/[id].tsx`", ["pages/\\[id\\].tsx"]],
  ["Fix `src/a.ts`, like `src/b.ts` does. See `README.md`.", ["src/a.ts", "?README.md", "?src/b.ts"]],
  ["The flag does not work in `src/a.ts`.", ["src/a.ts"]],
  ["The bug is not in `src/a.ts`. This doesn't need a change to `src/b.ts`.", []],
  ["### To reproduce\n1. Delete `src/a.ts`\n### Cause\n`src/b.ts`", ["src/b.ts", "?src/a.ts"]],
  ["Run `src/a.ts`", ["?src/a.ts"]],
  [
    "It fails with `node ~/x/a.ts --config=config.yml`, and `act -W .github/workflows/ci.yml`",
    ["?config.yml", "?src/a.ts"],
  ],
  ["> Error in b.ts\n>\n> Do not touch c.ts. Delete `src/`. Fix `ci.yml`.", ["?src/b.ts"]],
  ["Do not touch /home/me/shop/src/a.ts, ~/shop/src/b.ts or `cat c.ts`", []],
  ["## Out of scope\n> a.ts\n```\nat b.ts:1\n```", []],
  ["```\n$ ./run\nGET https://example.com/src/a.ts\nat http://localhost:80/src/b.ts:3\n```", ["?run", "?src/b.ts"]],
  ["Please run it on `/api/run`", []],
  ["shop/.github/workflows/ci.yml is old", [".github/workflows/ci.yml"]],
  ["Fix `lib/ci.yml` and `lib/session.ts`", ["?src/auth/session.ts"]],
  ["Create `lib/session.ts`", ["lib/session.ts"]],
  ["Fix `src/auth/session.ts` and `index.ts`", ["src/auth/index.ts", "src/auth/session.ts"]],
  [
    "Split `session.ts`:\n- `login.ts`, `View.tsx`: as gone.ts did",
    ["src/auth/View.tsx", "src/auth/login.ts", "src/auth/session.ts"],
  ],
  ["`session.ts` fails on:\n- `mine.ts`", ["src/auth/session.ts"]],
  ["Create `cache.ts`, and create `./build.ts`", ["build.ts"]],
  ["Add types to `src/gone.ts`. Split `src/lost.ts`. Add a link to `docs/guide.md`.", ["?docs/guide.md"]],
  [
    "Move the history to HISTORY.md. Config.yml is wrong, and so is \\`a.ts\\`.",
    ["HISTORY.md", "config.yml", "src/a.ts"],
  ],
  ["The mirror will not work anymore, we need to remove it from a.ts", ["src/a.ts"]],
  ["There's no timeout in a.ts so please add one", ["?src/a.ts"]],
  ["Do not fix a.ts now, we should refactor b.ts first", []],
  ["Not in this PR, we should refactor b.ts later", []],
  ["No edits to the following files, please fix a.ts:\n- ci.yml", []],
  ["We cannot change these, please update a.ts instead:\n- ci.yml", []],
  ["You are not allowed to, we need to update ci.yml ourselves", []],
  ["No need for now, we should update ci.yml in a follow-up", []],
  ["Why don't we cache in a.ts?", ["?src/a.ts"]],
  ["Fix `src/auth`. Add nothing new to the `src` folder.", ["src/auth"]],
  ["Errors not handled in a.ts, and the readme is out of date", ["?README.md", "?src/a.ts"]],
  ["Move `a.ts` to `src/api/`", ["-src/a.ts", "src/api/a.ts"]],
  ["Fix these:\n```\nsrc/a.ts\n```\nBut not these:\n```\nsrc/b.ts\n```", ["?src/a.ts"]],
  ["Create `session.ts`", []],
  ["- [ ] The tests in `test/auth` pass", []],
  ["`src/a.ts` is deleted", ["-src/a.ts"]],
  ["`a.ts` and `b.ts` should be removed, since nothing uses them", ["-src/a.ts", "-src/b.ts"]],
  ["Delete these files:\n- `a.ts`\n- the helper in `b.ts`", ["-src/a.ts", "src/b.ts"]],
  ["When `src/a.ts` is deleted, the build fails. If we delete `src/b.ts`, too.", ["src/a.ts", "src/b.ts"]],
  [
    "The import of `src/a.ts` is removed. `src/b.ts` is removed from the build. I removed `src/c.ts`.",
    ["src/a.ts", "src/b.ts", "src/c.ts"],
  ],
  ["Rename `session.ts` to `login.ts`", ["-src/auth/session.ts", "src/auth/login.ts"]],
  ["Move `src/a.ts` to strict mode", ["src/a.ts"]],
  ["Create `lib/cache.ts`. Add tests in `src/a.test.ts`.", ["lib/cache.ts", "src/a.test.ts"]],
  ["Add `dayjs.js` support, and fix `src/gone.ts`. Add a `shown/hidden` toggle.", []],
  ["- [ ] Fix `src/a.ts`\n- [ ] Do not log tokens in `src/a.ts`", ["src/a.ts"]],
  ["- [ ] Fix `src/auth`\n- [ ] Add no dependencies to `src/`", ["src/auth"]],
  ["`src/billing/invoice.ts` sums it up.\n\nDo not touch `src/billing`.", []],
  ["Delete `src/a.ts`. Do not delete `src/a.ts`.", ["src/a.ts"]],
  ["Tidy `src/`, except `billing` and `index.ts`", ["src/", "!**/billing", "!**/index.ts"]],
  ["Tidy `src/`.\n\nPlease leave these as they are:\n- `src/a.ts`\n  - `src/b.ts`", ["src/", "!src/a.ts", "!src/b.ts"]],
  ["Tidy `src/`.\n\n**Out of scope**\n\nA rewrite of `src/api`.", ["src/", "!src/api"]],
  [
    'It fails:\n```\nFile "/home/me/shop/src/a.ts", line 3\n at C:\\shop\\auth\\session.ts:9\n```',
    ["?src/a.ts", "?src/auth/session.ts"],
  ],
  ["```diff\n--- a/src/a.ts\n+++ /dev/null\n-delete src/b.ts\n```", ["?src/a.ts", "?src/b.ts"]],
  ["Fix `src/b.ts`:\n```\nat src/a.ts:3\nat src/b.ts:1\n```", ["src/b.ts", "?src/a.ts"]],
  ["```\nat /opt/other/a.ts:3\nat node_modules/x/b.ts:1\nat /opt/index.ts:1\ncat src/gone.ts\n```", ["?src/a.ts"]],
  ["```\nerror in .github/workflows/ci.yml:3, ci.yml:4 and c.ts:1\n```", ["?src/c.ts"]],
  ["### To reproduce\n```\nnode src/a.ts\nat src/b.ts:3\n```", ["?src/a.ts", "?src/b.ts"]],
  ["Do not touch these:\n```\nat src/a.ts:3\n```", []],
  ["Leave `src/auth` alone.\n```\nat src/auth/session.ts:3\n```", []],
  [
    "Proposed:\n```\nsrc/\n├── a.ts  # as now\n├── jobs/\n│   └── mail.ts\n└── d.ts\n.github/\n└── workflows/x.yml\nlib/\n└── e.ts\n```",
    ["?src/d.ts", "?src/jobs/mail.ts"],
  ],
  ["Delete these:\n```\na.ts\nci.yml\n.github/\n```\nCreate these:\n```\nsrc/d.ts\n```", ["?src/a.ts", "?src/d.ts"]],
  ["Do not touch `billing`.\n```\nat invoice.ts:3\n```", []],
  ["Missing LICENSE file. Without LICENSE nobody can use it.", ["LICENSE"]],
  [
    "Undefined name in /var/www/shop/config.yml, and shop/src/a.ts. Delete /tmp/shop/src/b.ts",
    ["config.yml", "src/a.ts"],
  ],
  ['It says `Traceback: File "/shop/config.yml", line 3, in load`', ["?config.yml"]],
  ["Parsers should not panic, as at a.ts:3. We should not change b.ts:3. Not c.ts:3.", ["?src/a.ts"]],
  ["The key is not in config.yml. It is not in a.ts. The bug is not in b.ts.", ["?config.yml"]],
  ["As you can see, a.ts has a key that's never checked in b.ts. We never touched c.ts.", ["src/a.ts", "?src/b.ts"]],
  [
    "No LICENSE in the repo. A `go.mod` would be nice. No Makefile, please. Put no Makefile in the repo.",
    ["LICENSE", "go.mod"],
  ],
  ["My project:\n```\nsrc/\n└── d.ts\n```", []],
  ["Need a `MANIFEST.in`. The LICENSE file is missing. Missing SECURITY.md", ["LICENSE", "MANIFEST.in", "SECURITY.md"]],
  ["`.env` is missing. Missing `src/gone.ts`. LICENSE is missing from the package.", []],
  ["Fix `guide.md`", ["docs/guide.md"]],
  ["Delete `guide.md`", []],
  ["Split `session.ts` into `login.ts` and `login.test.ts`", ["src/auth/login.ts", "src/auth/session.ts"]],
  ["Split `session.ts` and `a.ts` into `login.ts`", ["src/a.ts", "src/auth/session.ts"]],
  ["現在config.ymlに不要な設定がある。src/a.ts也有问题，b.ts를", ["config.yml", "src/a.ts", "src/b.ts"]],
])("%j gives %j", ([body, terms]) => {
  expect(termsOf(body)).toEqual(terms);
});

const inEach = (folders: string, name: string): string => folders.replace(/\S+/g, `$&/${name}`);

test.for<[string, string, string[]]>([
  ["The profile page is slow", ".github/actions/setup/profile", []],
  ["configure.ac lacks a test for user.name", "configure.ac", ["configure.ac"]],
  ["A typo in Blink.ino:3, and in the Pipfile", "demo/Blink.ino py/Pipfile", ["demo/Blink.ino", "py/Pipfile"]],
  ["Delete .env.sample", "src/.env.sample", ["-src/.env.sample"]],
  ["Tidy `src/`. Do not touch grammar.peg", "src/grammar.peg", ["src/", "!**/grammar.peg"]],
  ["```\nrules.bzl:3: bad token\n```", "src/rules.bzl", ["?src/rules.bzl"]],
  ["Shop.Core throws in user.name", "Shop.Core/", []],
  ["Fix `Session.TS` and `SRC/A.ts`", "", ["src/a.ts", "src/auth/session.ts"]],
  ["A typo in model.Rmd", "docs/model.rmd", ["docs/model.rmd"]],
  ["Fix `View.ts`", "src/View.ts docs/view.ts", ["src/View.ts"]],
  ["Fix `View.ts`", "src/View.ts VIEW.ts", ["?VIEW.ts", "?src/View.ts"]],
  ["The port in config.yaml is wrong", "", ["?config.yml"]],
  ["Tidy `src/`. Do not touch config.yaml", "", ["src/", "!**/config.yaml"]],
  ["```\n/go/pkg/mod/github.com/acme/shop@v1.2.4/main.go:63\n```", "main.go", ["?main.go"]],
  ["```\n/go/pkg/mod/github.com/shop/other@v1.2.4/main.go:63\n```", "main.go", []],
  ["Create `GUIDE.md`", "", ["GUIDE.md"]],
  ["Add a LICENSE", "docs/LICENSE", ["LICENSE"]],
  ["Tidy `src/`, but do not change the `API`", "", ["src/"]],
  ["The mail app crashes in main.go", inEach("a b c d e x/mail-app", "main.go"), ["?x/mail-app/main.go"]],
  ["Fix `src/a.ts` and main.go", inEach("lib/x b c d e src/x", "main.go"), ["src/a.ts", "?src/x/main.go"]],
  ["Fix main.go", inEach("a b c d e shop", "main.go"), ["?shop/main.go"]],
  ["Fix main.go", inEach("x x/a x/b x/c x/d x/e", "main.go"), ["?x/main.go"]],
  ["Fix main.go", inEach("a b c d e f", "main.go"), []],
  ["Delete x's main.go", inEach("a b c d e x", "main.go"), ["?x/main.go"]],
  [
    "```\nat /srv/src/api/../auth/index.ts:1\nat bin/../../src/util.ts:2\n```",
    "",
    ["?src/auth/index.ts", "?src/util.ts"],
  ],
  ["```\nat node_modules/@acme/shop-js/main.js:1\n```", "main.js", ["?main.js"]],
  ["```\nat node_modules/shop/node_modules/other/main.js:1\n```", "main.js", []],
])("%j, where there is also %j, gives %j", ([body, more, terms]) => {
  expect(termsOf(body, more.match(/\S+/g) ?? [])).toEqual(terms);
});

test("a log full of names that fit several files still gives a draft", () => {
  const names = Array.from({ length: 90 }, (_, at) => `f${at}.go`);
  const more = names.flatMap((name) => inEach("a b c d", name).split(" "));
  expect(termsOf(`Fix a.ts\n\`\`\`\nat ${names.join(" ")}\n\`\`\``, more)).toHaveLength(100);
});

test("code brings in nothing that the policy makes CRITICAL", () => {
  const policy = policyOf("risk: [{ class: critical, paths: [src/billing] }]");
  const { criteria } = draftOf("```\nat invoice.ts:3\nat a.ts:1\n```", { policy });
  expect(criteria).toMatchObject([{ id: "mentioned", paths: ["src/a.ts"], changes: ["add", "modify"] }]);
});

test.for<[string, string[]]>([
  ["Fix `src/a.ts` and `src/b.ts`. Do not touch `a.ts`.", ["src/a.ts"]],
  ["Refactor `src/auth`.\n\n## Out of scope\n- `src/auth`", ["src/auth"]],
  ["Refactor `src/`. Do not touch `src/a.ts`.", []],
])("%j is told that it both asks for and spares %j", ([body, paths]) => {
  const draft = draftOf(body);
  expect(draft.contested).toEqual(paths);
  expect(renderDraft(draft, digest({}), 1)?.includes(`edit the issue:\n\n- \`${paths[0]}\``)).toBe(paths.length > 0);
});

test("the draft says why a name gives no scope", () => {
  const shown = renderDraft(draftOf("Delete `index.ts`. Fix `gone.ts`"), digest({}), 1);
  expect(shown).toContain("`index.ts`: could be `src/api/index.ts` or `src/auth/index.ts`");
  expect(shown).toContain("`gone.ts`: not in the repository");
});

describe("an obligation", () => {
  const workflows = {
    "ci.yml": `
on: [pull_request]
jobs:
  lint: { name: Lint }
  test:
    strategy:
      matrix:
        os: [linux, mac]
        node: [22, 24]
        exclude: [{ os: mac, node: 22 }]
        include: [{ os: linux, cover: true }, { os: win, node: 24 }]
  build: { name: "Build on \${{ matrix.on.os }}", strategy: { matrix: { on: [{ os: arm }] } } }
  shards: { strategy: { matrix: "\${{ fromJSON(needs.plan.outputs.all) }}" } }
  docs: { uses: ./.github/workflows/docs.yml }`,
    "docs.yml": "{ on: workflow_call, jobs: { links: {} } }",
    "release.yml": "{ on: { push: { tags: ['*'] } }, jobs: { smoke-test: {} } }",
  };

  test.for<[string, string[], string[]]>([
    ["Tests must pass.", ["test (linux, 22)", "test (linux, 24)", "test (mac, 24)", "test (win, 24)"], []],
    ["- The `test (mac, 24)` check passes", ["test (mac, 24)"], []],
    ["- The `lint`, `build` and `docs` jobs pass", ["Build on arm", "Lint", "docs / links"], []],
    ["- The `shards` and `smoke-test` checks pass", ["shards", "smoke-test"], ["shards", "smoke-test"]],
    ["The tests pass on my machine.", [], []],
  ])("%s resolves to %j, of which no job gives %j", ([body, checks, unknown]) => {
    const draft = draftOf(body, { workflows });
    expect([draft.obligations.map(({ check }) => check).sort(), draft.unknown]).toEqual([checks, unknown]);
    expect(renderDraft(draft, digest({}), 1)?.includes("**No such check**")).toBe(unknown.length > 0);
  });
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
    expect(derive(block("criteria: []\nobligatons: []"))).toMatchObject({
      problems: [{ line: 5, message: expect.stringContaining("obligations") }],
    });
    expect(derive(block("") + block(""))).toMatchObject({ problems: [{ line: 8 }] });
  });

  test("cannot hide a glob in the middle of a long pattern", () => {
    const pattern = `{${"a".repeat(240)},**,${"b".repeat(240)}}`;
    const draft = draftOf(block(`criteria: [{ id: a, paths: ["${pattern}"] }]`));
    expect(renderDraft(draft, digest({}), 1)).toContain(pattern);
  });
});

test.for(HOSTILE_BODIES)("many tasks full of %s allow no deletion", ([, filler]) => {
  const body = `- [ ] a${filler.slice(-1900).replaceAll("\n", " ")}\n`.repeat(5);
  expect(may(body, "delete", "a/b")).toBe(false);
});

test("tasks under an out-of-scope heading give no scope, and those under the next heading do", () => {
  const body =
    "## Tasks\n- [ ] Fix `src/a.ts`\n## Out of scope\n- [ ] Fix `src/b.ts`\n### Later\n- [ ] Fix `src/c.ts`\n## Docs\n- [ ] Fix `docs/guide.md`";
  expect(draftOf(body).criteria.flatMap(({ paths }) => paths)).toEqual(["src/a.ts", "docs/guide.md"]);
});

test.for([
  ["word ".repeat(10_001), "countersign block"],
  [Array.from({ length: 501 }, (_, at) => `a/${at}.ts`).join(" "), "countersign block"],
  [`- [ ] Create ${Array.from({ length: 201 }, (_, at) => `a/b${at}.ts.`).join(" Create ")}`, "whole folders"],
  ["a\n".repeat(10_001), "to a comment"],
] as const)("text %# is past a limit, and is told the way out", ([body, wayOut]) => {
  expect(derive(body)).toMatchObject({ problems: [{ message: expect.stringContaining(wayOut) }] });
});
