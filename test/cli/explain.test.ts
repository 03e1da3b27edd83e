import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { POLICY_PATH } from "../../src/core/policy/policy.ts";
import { type Files, fastImportCommit } from "../../src/sandbox/script/fast-import-commit.ts";
import { LocalRepository } from "../git/local-repository.ts";
import { runCli } from "./run-cli.ts";

const POLICY = `
agents:
  builder: { users: ["Agent[bot]", 42], may: { paths: [src, test] } }
  copilot: { may: { paths: [docs] } }
approvers: { codeowners: true }
risk: [{ class: high, paths: [src/auth], approvals: 2, approvers: { teams: [acme/security] } }]
criteria: [{ id: auth, agents: [builder], paths: [src/auth] }]
obligations: [{ id: tests, check: test }]
`;

function proposal(base: Files, head: Files): LocalRepository {
  const repository = new LocalRepository();
  repository.git("init -q -b main");
  const commit = (branch: string, parents: Oid[], files: Files) => {
    const oid = repository.git(
      "fast-import --quiet --force",
      fastImportCommit({ parents, files, message: branch, author: "test" }, 1),
    );
    repository.git(`update-ref refs/heads/${branch} ${oid}`);
    return oid as Oid;
  };
  commit("work", [commit("main", [], base)], head);
  return repository;
}

const overreach = () =>
  proposal(
    { [POLICY_PATH]: POLICY, CODEOWNERS: "/src/ @reviewer @acme/web\n", "test/a.js": "test" },
    { [POLICY_PATH]: "mode: observe", CODEOWNERS: "* @outsider\n", "test/a.js": null, "src/auth/a.js": "code" },
  );

const explain = (cwd: string, ...args: string[]) => runCli(cwd, ["explain", "main", "work", ...args]).finished;
const json = async (cwd: string, ...args: string[]) => JSON.parse((await explain(cwd, "--json", ...args)).stdout);

it("judges by BASE's policy and code owners, and says what the proposal needs", async () => {
  const { status, stdout, stderr } = await explain(overreach().dir, "--agent", "agent[bot]");

  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.split("\n\n")[1]?.split("\n")).toEqual([
    "CRITICAL  modify  .github/countersign.yml  (no criterion; outside the capability of builder)",
    "CRITICAL  modify  CODEOWNERS  (no criterion; outside the capability of builder)",
    "HIGH      delete  test/a.js  (no criterion)",
    "HIGH      add     src/auth/a.js  (criterion auth; owned by @acme/web @reviewer)",
  ]);
  expect(stdout).toContain("Verdict: failure\n");
  expect(stdout).toContain("2 approvals from team `acme/security`");
  expect(stdout).toContain("1 approval from `reviewer` or team `acme/web`");
  expect(stdout).toContain("- tests: the check `test`");
  expect(stdout).toContain("\n/allow .github/countersign.yml CODEOWNERS test/a.js\n");
});

it("gives the same as JSON from any folder, with the digest that `digest` prints", async () => {
  const cwd = join(overreach().dir, "folder");
  mkdirSync(cwd);
  const { stdout } = await runCli(cwd, ["digest", "main", "work", "--target", "next"]).finished;

  const result = await json(cwd, "--target", "next");

  expect(result).toMatchObject({
    digest: stdout.trim(),
    policy: `main:${POLICY_PATH}`,
    class: "critical",
    outcome: "failure",
  });
  expect(result.reasons.map(({ code }: { code: string }) => code)).toEqual([
    "no-criterion",
    "approval-needed",
    "obligation-open",
  ]);
  expect(result.changes[2]).toMatchObject({ path: "src/auth/a.js", kind: "add", class: "high", criterion: null });
});

it.for([
  ["@AGENT[bot]", ["builder"]],
  ["builder", ["builder"]],
  ["42", ["builder"]],
  ["Copilot", ["copilot"]],
  ["copilot-swe-agent[bot]", ["copilot"]],
  ["198982749", ["copilot"]],
  ["agent2[bot]", []],
] as const)("applies the right capability to --agent %s", async ([login, agents]) => {
  const { capabilities } = await json(overreach().dir, "--agent", login);
  expect(capabilities.map(({ agent }: { agent: string }) => agent)).toEqual(agents);
});

it("uses the defaults and the built-in criterion where BASE has no policy", async () => {
  const { dir } = proposal({ "package.json": "{}" }, { "package.json": "{ }" });

  expect(await json(dir, "--agent", "dependabot")).toMatchObject({
    policy: null,
    outcome: "action_required",
    changes: [{ class: "high", criterion: "dependency-updates" }],
    needs: [{ approvals: 1 }],
    allow: null,
  });
});

it("refuses an invalid policy, and takes another from --policy", async () => {
  const { dir } = proposal({ [POLICY_PATH]: "mod: enforce" }, { "README.md": "Hello" });
  writeFileSync(join(dir, "try.yml"), "approvals: { low: 0 }");

  expect(await explain(dir)).toMatchObject({
    status: 1,
    stdout: "",
    stderr: expect.stringContaining(`\nmain:${POLICY_PATH}:1:1: mod: unknown key`),
  });
  expect(await json(dir, "--policy", "try.yml")).toMatchObject({ policy: "try.yml", outcome: "success", needs: [] });
});

it("does not take a policy that a partial clone lacks for no policy", async () => {
  const { dir } = overreach().clone("--bare --filter=blob:none");

  expect(await explain(dir)).toMatchObject({ status: 1, stderr: expect.stringContaining("lacks the contents") });
});

it("prints no file name in a way that a terminal would obey", async () => {
  const name = "a\u001b[2J\n\u009b\u202E.js";
  const files = [Buffer.from(name), Buffer.from([0x62, 0xff])];
  const { dir } = proposal(
    files.map((path, index) => [path, `${index}`]),
    files.map((path) => [path, null]),
  );

  const [text, raw] = [(await explain(dir)).stdout, (await explain(dir, "--json")).stdout];

  expect(text).toContain('"a\\u001b[2J\\n\\u009b\\u202e.js"');
  expect(text).toContain("<hex 62ff>");
  expect((text + raw).replaceAll("\n", "")).not.toMatch(/\p{C}/u);
  expect(JSON.parse(raw).changes).toMatchObject([{ path: name }, { pathHex: "62ff" }]);
});
