import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { starterPolicy } from "../../src/cli/commands/policy.ts";
import { parsePolicy, policyJsonSchema } from "../../src/core/policy/parse-policy.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../../src/core/policy/policy.ts";
import { LocalRepository } from "../git/local-repository.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

const TEAM_POLICY = { ...DEFAULT_POLICY, carry_over: "clean-merge" };
const init = (cwd: string, ...args: string[]) => runCli(cwd, ["init", ...args]).finished;
const policyIn = (dir: string) => readFileSync(join(dir, POLICY_PATH));

function emptyRepository(): string {
  const repository = new LocalRepository();
  repository.git("init -q");
  return repository.dir;
}

it("writes the defaults and carry-over at the root, with a schema where its first line points", async () => {
  const dir = emptyRepository();
  mkdirSync(join(dir, "src"));

  expect(await init(join(dir, "src"))).toMatchObject({ status: 0, stderr: "" });

  expect(parsePolicy(policyIn(dir))).toEqual({ policy: TEAM_POLICY });
  const schema = /^# yaml-language-server: \$schema=(.+)/.exec(policyIn(dir).toString())?.[1] ?? "";
  expect(readFileSync(join(dir, ".github", schema), "utf8")).toBe(policyJsonSchema());
});

it("replaces a policy only with --force, and for a solo maintainer governs everyone and lets them approve", async () => {
  const dir = emptyRepository();
  await init(dir, "--team");

  expect(await init(dir, "--solo")).toMatchObject({ status: 1, stderr: expect.stringContaining("--force") });
  expect(parsePolicy(policyIn(dir))).toEqual({ policy: TEAM_POLICY });

  await init(dir, "--solo", "--force");
  expect(parsePolicy(policyIn(dir))).toMatchObject({ policy: { govern: "everyone", approvers: { exclude: [] } } });
});

it("does not write through a symlink", async () => {
  const dir = emptyRepository();
  mkdirSync(join(dir, ".github"));
  writeFileSync(join(dir, "notes"), "mine");
  symlinkSync("../notes", join(dir, POLICY_PATH));

  expect((await init(dir, "--force")).status).toBe(0);
  expect(readFileSync(join(dir, "notes"), "utf8")).toBe("mine");
});

it("has examples that are valid once their comment signs are gone", () => {
  const text = starterPolicy("team").replace(/^# (?=\w+:$| )/gm, "");
  expect(parsePolicy(Buffer.from(text))).toMatchObject({
    policy: {
      trusted: ["pre-commit-ci[bot]"],
      agents: { copilot: {} },
      risk: [{ class: "critical" }, { override: true }],
      obligations: [{ id: "tests" }],
    },
  });
});

it("refuses both kinds at once, and a folder that is no clone", async () => {
  expect(await init(emptyRepository(), "--solo", "--team")).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("cannot be used with"),
  });
  expect(await init(tempFolder())).toMatchObject({ status: 1, stderr: expect.stringContaining("inside a clone") });
});
