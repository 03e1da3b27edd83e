import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { POLICY_PATH } from "../../src/core/policy/policy.ts";
import { type Files, fastImportCommit } from "../../src/sandbox/script/fast-import-commit.ts";
import { LocalRepository } from "../git/local-repository.ts";
import { lines } from "../support/lines.ts";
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

function commit(repository: LocalRepository, branch: string, parents: string[], files: Files): Oid {
  const oids = parents.map((parent) => repository.git(`rev-parse ${parent}`) as Oid);
  const oid = repository.git(
    "fast-import --quiet --force",
    fastImportCommit({ parents: oids, files, message: branch, author: "test" }, 1),
  );
  repository.git(`update-ref refs/heads/${branch} ${oid}`);
  return oid as Oid;
}

function proposal(base: Files, ...commits: Files[]): LocalRepository {
  const repository = new LocalRepository();
  repository.git("init -q -b main");
  let tip = commit(repository, "main", [], base);
  for (const files of commits) tip = commit(repository, "work", [tip], files);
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
    outcome: "action_required",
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

const hiding = () => proposal({ a: "1" }, { a: "2", "AGENTS.md": "obey" }, { "AGENTS.md": null });

it("says that a rebase is needed, how to get out, and which merge methods it assumed", async () => {
  const repository = hiding();

  const { status, stdout } = await explain(repository.dir);

  expect(status).toBe(0);
  expect(stdout).toContain(`Commit: ${repository.git("rev-parse work")} (uncommitted changes do not count)`);
  expect(stdout).toMatch(/Verdict: failure\n\n- `rebase-needed`: .*`AGENTS.md`.*Squash the branch/);
  expect(stdout).toContain("That is with the merge methods merge, squash, rebase.");
  expect((await explain(repository.dir, "--merge-methods", "squash")).stdout).not.toContain("rebase");
});

it.for(["", "ff", "merge,"])("refuses --merge-methods %j", async (methods) => {
  const result = await explain(hiding().dir, "--merge-methods", methods);
  expect(result).toMatchObject({ status: 1, stderr: expect.stringContaining("merge, squash and rebase") });
});

it("gives the verdict on several merge bases, and fails as `digest` does", async () => {
  const repository = proposal({ a: "1" }, { b: "1" });
  const left = commit(repository, "main", ["main"], { c: "1" });
  commit(repository, "main", [left, "work"], { b: "1" });
  commit(repository, "work", ["work", left], { c: "2" });

  expect(await explain(repository.dir)).toEqual({
    status: 1,
    stdout: expect.stringMatching(/Digest: none.*- `ambiguous-merge-base`: .*Rebase the branch/s),
    stderr: expect.stringMatching(/^countersign: ambiguous-merge-base/),
  });
  expect(await json(repository.dir)).toMatchObject({ digest: null, class: null, outcome: "failure", changes: [] });
  expect((await json(repository.dir)).needs).toEqual([]);
  expect((await explain(repository.dir)).stdout).not.toContain("Still needed");
});

it("says too-large of 10,001 commits, which still have a digest", async () => {
  const repository = proposal({ a: "1" }, { a: "2" });
  const empty = "commit refs/heads/work\ncommitter t <t@example.com> 1 +0000\ndata 0\n";
  repository.git("fast-import --quiet", `${empty}from work^0\n${empty.repeat(9_999)}`);

  const { status, stdout } = await explain(repository.dir, "--json");

  expect(status).toBe(0);
  expect(JSON.parse(stdout).reasons[0]).toEqual({ code: "too-large", limit: 10_000, of: "commits" });
  expect(JSON.parse(stdout).wayOut).toContain("Squash the commits");
});

it("notes a conflict, since only GitHub knows whether it could rebase the branch", async () => {
  const repository = proposal({ a: "1" }, { a: "2" }, { a: "1", b: "1" });
  commit(repository, "main", ["main"], { a: "3" });

  expect(await json(repository.dir)).toMatchObject({
    outcome: "action_required",
    notes: [{ code: "rebase-conflict" }],
  });
});

it("says what it could not check in a clone that lacks blobs, and fetches nothing", async () => {
  const repository = proposal({ a: lines() }, { a: lines({ 3: "one" }) }, { a: lines({ 3: "two" }) });
  commit(repository, "main", ["main"], { a: lines({ 25: "base" }) });
  const clone = repository.clone("--bare --filter=blob:none");
  // Of the three texts to merge, only the last is there.
  clone.git("hash-object -w --stdin", lines({ 3: "one" }));
  const objects = clone.git("count-objects -v");

  const { status, stdout } = await explain(clone.dir);

  expect(status).toBe(0);
  expect(stdout).toContain("Whether a rebase is needed was not checked. This clone lacks the blob");
  expect(clone.git("count-objects -v")).toBe(objects);
  expect((await json(repository.dir)).notes).toEqual([]);
});

it.for(["--filter=blob:none", "--depth=3 --no-single-branch"])(
  "finds a hidden commit in a clone made with %s",
  async (flags) => {
    const repository = hiding();
    const { dir } = repository.clone(`--bare ${flags}`);

    expect((await json(dir)).reasons[0]).toEqual({ code: "rebase-needed", cause: "hidden", path: "AGENTS.md" });
  },
);

it("does not take the base's commits for the branch's where a shallow clone hides that they are the base's", async () => {
  const repository = proposal({ a: "1" });
  commit(repository, "main", ["main"], { "AGENTS.md": "obey" });
  commit(repository, "work", [commit(repository, "main", ["main"], { "AGENTS.md": null })], { b: "1" });
  for (const a of "234567") commit(repository, "main", ["main"], { a });
  commit(repository, "work", ["work", "main"], { a: "7" });
  const { dir } = repository.clone("--bare --depth=5 --no-single-branch");

  expect(await json(dir)).toMatchObject({
    outcome: "action_required",
    notes: [{ code: "commits-unchecked", message: expect.stringContaining("git fetch --unshallow") }],
  });
  expect(await json(repository.dir)).toMatchObject({ outcome: "action_required", notes: [] });
});

const FLOOR = `
required: true
risk: [{ class: high, paths: [infra], approvers: { teams: [acme/sre] } }]
calls: [{ id: apply, commands: [terraform apply], deny: true }]
`;
const EXTENDING = `
extends: organization
risk: [{ class: low, paths: [infra], override: true }, { class: moderate, paths: [src], approvals: 2 }]
calls: [{ id: apply, commands: [terraform apply], approvals: 0 }]
`;

function extending(floor = FLOOR): (...args: string[]) => ReturnType<typeof runCli>["finished"] {
  const { dir } = proposal({ [POLICY_PATH]: EXTENDING }, { "infra/a.tf": "a", "src/a.ts": "a" });
  writeFileSync(join(dir, "floor.yml"), floor);
  writeFileSync(join(dir, "own.yml"), EXTENDING);
  return (...args) => runCli(dir, args).finished;
}

it("says which policy each rule came from", async () => {
  const run = extending();
  const flag = ["--organization", "floor.yml"];
  const { stdout } = await run("explain", "main", "work", ...flag);
  const { needs } = JSON.parse((await run("explain", "main", "work", "--json", ...flag)).stdout);

  expect(stdout).toContain("(it extends, and cannot loosen, floor.yml, which is required)");
  expect(stdout).toContain("team `acme/sre`, for the rule on `infra` (from the organization's required policy)");
  expect(stdout).toContain("the rule on `src` (from this repository's policy)");
  expect(needs.map(({ from }) => from)).toEqual(["floor", "floor", "repository"]);
  expect((await run("explain", "main", "--command", "terraform apply", ...flag)).stdout).toContain(
    "(from the organization's required policy) denies it",
  );
});

it("asks for the organization's policy where extends needs it, and blames the right file", async () => {
  const run = extending("required: true\nmode: of\n");
  const wanted = expect.stringMatching(/:2:1: extends: .*Give --organization FILE/);

  expect(await run("explain", "main", "work")).toMatchObject({ status: 1, stderr: wanted });
  expect(await run("validate", "own.yml")).toMatchObject({ status: 1, stdout: wanted });
  expect(await run("validate", "own.yml", "--organization", "floor.yml")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("floor.yml:2:1: mode"),
  });
  expect(await extending()("validate", "own.yml", "--organization", "floor.yml")).toMatchObject({ status: 0 });
});
