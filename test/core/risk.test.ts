import { describe, expect, test } from "vitest";
import { type Change, pullRequestAction } from "../../src/core/action/pull-request-action.ts";
import { NOBODY } from "../../src/core/policy/approver.ts";
import { BUILT_IN } from "../../src/core/policy/built-in-risk.ts";
import { DEPENDABOT } from "../../src/core/policy/known-agents.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { assess } from "../../src/core/verdict/assess.ts";
import { classify } from "../../src/core/verdict/risk.ts";
import { added, deleted, entry, modified, policyOf } from "./examples.ts";

const classes = (changes: Change[], policy = ""): string[] =>
  classify(changes, policyOf(policy)).map((one) => one.class);

const PATHS = {
  low: `README.md LICENSE docs/guide.rst docs/notes.txt packages/a/CHANGELOG.md docs/migration/v2.md
    db/migrations/README.md`,
  moderate: `src/a.ts Makefile docs/conf.py docs/page.mdx CMakeLists.txt docs/CMakeLists.txt data/words.txt
    src/migrations.ts src/agents.ts package.json.ts README.md.sh`,
  high: `package.json web/package-lock.json pnpm-lock.yaml yarn.lock bun.lock .npmrc bunfig.toml .yarn/releases/yarn.cjs
    pyproject.toml uv.lock uv.toml Pipfile docs/requirements.txt requirements/dev.txt dev-requirements.in
    docs/requirements/build.txt go.mod go.sum Cargo.toml .cargo/config.toml Gemfile.lock composer.json pom.xml
    app/build.gradle.kts gradle/libs.versions.toml App/App.csproj Package.swift Podfile.lock pubspec.yaml mix.exs
    flake.lock vcpkg.json .gitmodules .gitattributes app/migrations/0001_initial.py db/migrate/1_users.rb
    src/main/resources/db/migration/V1__users.sql prisma/migrations/1/migration.sql alembic/versions/a.py`,
  critical: `.github/workflows/ci.yml .github/workflows/README.md .github/actions/setup/index.js tools/action.yaml
    CODEOWNERS docs/CODEOWNERS .github/countersign.yml AGENTS.md src/AGENTS.md AGENTS.override.md CLAUDE.md
    CLAUDE.local.md .claude/settings.json GEMINI.md .cursorrules .cursor/rules/a.mdc .windsurfrules .clinerules/a.md
    .github/copilot-instructions.md .github/instructions/a.instructions.md .mcp.json .vscode/mcp.json
    .aider.conf.yml skills/deploy/SKILL.md`,
};

describe.for(Object.entries(PATHS))("%s", ([risk, list]) => {
  test.for(list.split(/\s+/))("%s, in any letter case", (path) => {
    const spellings = [path, path.toUpperCase(), path.toLowerCase()];
    expect(classes(spellings.map(modified))).toEqual([risk, risk, risk]);
  });
});

test.for([
  ["a Kelvin sign", ".github/wor\u212Aflows/ci.yml"],
  ["a long s", "AGENT\u017F.md"],
  ["a dotless i", ".g\u0131thub/workflows/ci.yml"],
  ["full-width letters", "\uFF23LAUDE.md"],
  ["a ligature", ".github/work\uFB02ows/ci.yml"],
  ["an invisible joiner", "CLAU\u200CDE.md"],
  ["a trailing dot and space", ".github. /workflows/ci.yml"],
  ["backslashes", ".github\\workflows\\ci.md"],
  ["a newline in a folder's name", "a\nb/AGENTS.md"],
])("%s does not lower a class", ([, path]) => {
  expect(classes([added(path as string)])).toEqual(["critical"]);
});

test("a name that is not UTF-8 is classed by the rest of its path", () => {
  const pathHex = Buffer.from(".github/workflows/\xff.yml", "latin1").toString("hex");
  expect(classes([{ pathHex, before: null, after: entry("") }])).toEqual(["critical"]);
});

test.for<[string, Change, string]>([
  ["a deletion", deleted("README.md"), "high"],
  ["a deleted workflow", deleted(".github/workflows/ci.yml"), "critical"],
  ["a mode change", { path: "README.md", before: entry("a"), after: entry("a", "100755") }, "high"],
  ["a symlink", added("notes.md", "../secret", "120000"), "high"],
  ["a submodule", added("vendor/lib", "a", "160000"), "high"],
  ["a link in place of .github", added(".GitHub", "elsewhere", "120000"), "critical"],
  ["an executable with the name of prose", added("run.md", "a", "100755"), "moderate"],
  ["an executable among migrations", added("migrations/run.md", "a", "100755"), "high"],
])("%s", ([, change, risk]) => {
  expect(classes([change])).toEqual([risk]);
});

describe("a file moved unchanged", () => {
  test.for([
    ["docs/a.md", "docs/b.md", "low"],
    ["src/a.ts", "docs/a.md", "moderate"],
    ["docs/a.md", "AGENTS.md", "critical"],
    [".github/workflows/ci.yml", "docs/ci.md", "critical"],
  ] as const)("from %s to %s is %s on both sides", ([from, to, risk]) => {
    expect(classes([deleted(from, "same"), added(to, "same")])).toEqual([risk, risk]);
  });

  test("excuses one deletion only, and first the one of its name", () => {
    const changes = [deleted("a/x.ts", "same"), deleted("a/y.ts", "same"), added("b/y.ts", "same")];
    expect(classes(changes)).toEqual(["high", "moderate", "moderate"]);
  });

  test("is a deletion once a byte or the mode differs", () => {
    expect(classes([deleted("a.ts", "same"), added("b.ts", "same\n")])).toEqual(["high", "moderate"]);
    expect(classes([deleted("a.ts", "same"), added("b.ts", "same", "100755")])).toEqual(["high", "moderate"]);
  });
});

test("a rule raises a class in any spelling, and lowers only what is not listed, in its own", () => {
  const policy = 'risk:\n  - { class: critical, paths: [infra] }\n  - { class: low, paths: ["site/**"] }\n';
  const changes = ["INFRA/a.md", "site/a.css", "Site/a.css", "site/package.json"].map(modified);
  expect(classes([...changes, deleted("site/b.css")], policy)).toEqual(["critical", "low", "moderate", "high", "high"]);
});

describe("a rule with override", () => {
  const policy = `risk:
    - { class: moderate, paths: [fixtures, "!fixtures/live"], override: true }
    - { class: high, paths: [fixtures/keys] }`;

  test.for<[string, Change, string]>([
    ["lowers a manifest", modified("fixtures/a/package.json"), "moderate"],
    ["lowers a deletion", deleted("fixtures/a.ts"), "moderate"],
    ["lowers a link", added("fixtures/a", "b", "120000"), "moderate"],
    ["leaves CRITICAL", modified("fixtures/AGENTS.md"), "critical"],
    ["leaves a CRITICAL deletion", deleted("fixtures/.github/workflows/ci.yml"), "critical"],
    ["leaves another rule's HIGH", modified("fixtures/keys/package.json"), "high"],
    ["leaves another spelling", modified("Fixtures/package.json"), "high"],
    ["leaves a deletion in another spelling", deleted("fixtures./a.ts"), "high"],
    ["leaves any spelling of an exception", modified("fixtures/LIVE/package.json"), "high"],
  ])("%s", ([, change, risk]) => {
    expect(classes([change], policy)).toEqual([risk]);
  });

  test("does not lower a manifest that is moved under it", () => {
    const changes = [deleted("package.json", "same"), added("fixtures/package.json", "same")];
    expect(classes(changes, policy)).toEqual(["high", "high"]);
  });

  test("means nothing when it is false, and is refused where it could lower nothing", () => {
    const rule = (rest: string): string => `risk: [{ paths: [a], ${rest} }]`;
    expect(policyOf(rule("class: low, override: false"))).toStrictEqual(policyOf(rule("class: low")));
    expect(parsePolicy(Buffer.from(rule("class: high, override: true")))).toMatchObject({
      problems: [{ message: expect.stringContaining("has to be low or moderate") }],
    });
  });
});

describe("the updaters' criterion", () => {
  const criteria = (id: number, changes: Change[], builtIn = BUILT_IN): (string | null)[] => {
    const policy = policyOf("agents: { Renovate: { users: [77] }, other: { users: [78] } }");
    const parties = { ...NOBODY, agents: [{ id, login: "updater[bot]", bot: true }] };
    const action = { ...pullRequestAction("main", []), changes };
    const { items } = assess(action, { policy, objectives: [], amendments: [] }, parties, builtIn);
    return items.map(({ criterion }) => criterion);
  };
  const update = [modified(".github/workflows/ci.yml"), modified("package.json")];

  test("covers modified workflows, also for the accounts that the policy gives an updater", () => {
    for (const id of [DEPENDABOT, 77]) expect(criteria(id, update)).toEqual(Array(2).fill("dependency-updates"));
    expect(criteria(78, update)).toEqual([null, null]);
  });

  test("covers no other change to what CI runs", () => {
    const others = [
      added(".github/workflows/new.yml"),
      deleted(".github/workflows/ci.yml", "same"),
      modified(".github/Workflows/ci.yml"),
      modified(".github/workflows/scripts/run.yml"),
      modified(".github/dependabot.yml"),
    ];
    const moved = criteria(DEPENDABOT, [...others, added("environment.yml", "same")]);
    expect(moved.slice(0, -1)).toEqual(others.map(() => null));
  });

  test("is replayed as the recorded lists had it", () => {
    const recorded = { patterns: BUILT_IN.patterns, updaters: BUILT_IN.updaters };
    expect(criteria(DEPENDABOT, update, recorded)).toEqual([null, "dependency-updates"]);
    expect(criteria(77, update, recorded)).toEqual([null, null]);
  });
});
