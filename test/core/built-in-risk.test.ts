import { describe, expect, test } from "vitest";
import { BUILT_IN, compile, MANIFEST, PATH_LISTS } from "../../src/core/policy/built-in-risk.ts";
import { DEFAULT_POLICY } from "../../src/core/policy/policy.ts";
import { classify } from "../../src/core/verdict/risk.ts";
import { added } from "./examples.ts";

const classOf = (path: string, mode?: string): string | undefined =>
  classify([added(path, "a", mode)], DEFAULT_POLICY)[0]?.class;

const PATHS = {
  critical: `.qwen/rules/a.md web/.factory/droids/a.md .crush.json replit.md .geminiignore .vscode/settings.json
    .github/copilot-review-instructions.md azure-pipelines.yaml ci/azure-pipelines-release.yml .azure-pipelines/a.yml
    .gitea/workflows/ci.yml templates/build.gitlab-ci.yaml Jenkinsfile.release ci/Jenkinsfile-nightly.groovy
    release.Jenkinsfile .mergify.yml .mergify/config.yml .github/mergify.yaml .kodiak.toml bors.toml .bulldozer.yml
    .policy.yml pkg/OWNERS .github/renovate.json5 .github/CODEOWNERS/a
    .gitlab/duo/chat-rules.md .continuerules .voidrules .clinerules-code .github/git-commit-instructions.md`,
  high: `.husky/pre-commit .husky/README.md .githooks/run.sh githooks/a.sh
    scripts/hooks/pre-push lefthook.yaml .pre-commit-config.yaml
    .tool-versions mise.toml .config/dotnet-tools.json .envrc .devcontainer/devcontainer.json`,
  moderate: `cmd/codeowners/main.go codeowners/parse.go src/codeowners.ts src/owners/list.ts action.yml/index.js
    jenkinsfile/parse.go pkg/jenkinsfile.go pkg/jenkinsfile_test.go src/JenkinsfileRunner.java mcp.json/route.ts
    app/agents.md/route.ts src/hooks/use-cursor.ts src/pre-commit/run.py src/cursor/rules.ts config/policy.yml
    src/renovate.ts examples/sweep.yaml modules/programs/devenv.nix`,
  low: "docs/codeowners/index.md docs/jenkinsfile.md docs/jenkinsfile-syntax.md docs/replit.md docs/review.md",
};

describe.for(Object.entries(PATHS))("%s", ([risk, list]) => {
  test.for(list.split(/\s+/))("%s", (path) => {
    expect([classOf(path), classOf(path.toUpperCase())]).toEqual([risk, risk]);
  });
});

test.for([".qwen", ".gitea", ".gitlab", ".vscode"])(
  "a link named %s is as critical as what it stands in for",
  (path) => {
    expect(classOf(path, "120000")).toBe("critical");
  },
);

test.for(Object.entries(PATH_LISTS))(
  "every name under %s matches where its list says, and nowhere else",
  ([, list]) => {
    const pattern = compile([list]);
    const names = (text = ""): string[] => text.replaceAll("*", "x").match(/\S+/g) ?? [];
    const matched = [
      ...names(list.files).flatMap((name) => [name, `a/${name}`]),
      ...names(list.folders).flatMap((name) => [name, `a/${name}/b/c`]),
      ...names(list.atRoot),
    ];
    const missed = [...names(list.atRoot).map((name) => `a/${name}`), "a", "a/b"];
    expect(matched.filter((path) => !pattern.test(path) || !/high|critical/.test(classOf(path) ?? ""))).toEqual([]);
    expect(missed.filter((path) => pattern.test(path))).toEqual([]);
  },
);

test("the updaters' criterion covers the versions of tools, and no hook", () => {
  expect([".nvmrc", ".husky/pre-commit", "lefthook.yml"].map((path) => MANIFEST.test(path))).toEqual([
    true,
    false,
    false,
  ]);
});

test("a decision is replayed under the lists that it recorded", () => {
  const recorded = { ...BUILT_IN, patterns: { ...BUILT_IN.patterns, critical: "(?:^|/)codeowners(?:/|$)" } };
  const changes = [added(".qwen/rules/a.md"), added("cmd/codeowners/main.go")];
  expect(classify(changes, DEFAULT_POLICY, recorded).map((one) => one.class)).toEqual(["low", "critical"]);
});
