import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { starterPolicy } from "../../src/cli/commands/policy.ts";
import { parsePolicy, policyJsonSchema } from "../../src/core/policy/parse-policy.ts";
import { DEFAULT_POLICY, POLICY_PATH } from "../../src/core/policy/policy.ts";
import { LocalRepository } from "../git/local-repository.ts";
import { listen } from "../server/listen.ts";
import { makeKey } from "../support/ssh-keys.ts";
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

it("lists a key for the token's owner, from the .pub beside a private key that it does not open", async () => {
  const [dir, keys, { line }] = [emptyRepository(), tempFolder(), makeKey("sk-ssh-ed25519@openssh.com")];
  mkdirSync(join(keys, "id"));
  writeFileSync(join(keys, "id.pub"), `\uFEFF${line} my laptop\r\n`);
  const api = await listen(({ url }, response) => {
    response.writeHead(url === "/user" ? 200 : 404, { "content-type": "application/json" });
    response.end('{"login":"Maintainer"}');
  });
  const env = { GITHUB_API_URL: api, GH_TOKEN: "made-up", GH_REPO: "acme/app" };
  const policyOf = (user: string) => ({
    policy: { govern: "everyone", approvers: { self: "signed", keys: [{ user, keys: [line] }] } },
  });

  const { stdout } = await runCli(dir, ["init", "--solo", "--key", join(keys, "id")], env).finished;
  expect(stdout).toMatch(/Maintainer approves with the key SHA256:.*cannot edit or bypass the ruleset/s);
  expect(parsePolicy(policyIn(dir))).toMatchObject(policyOf("maintainer"));

  await init(dir, "--solo", "--key", join(keys, "id.pub"), "--user", "@null", "--force");
  expect(parsePolicy(policyIn(dir))).toMatchObject(policyOf("null"));
});

it("writes nothing without a public key and a login, and prints no private key", async () => {
  const dir = emptyRepository();
  for (const name of ["alone", "wrong.pub"]) writeFileSync(join(dir, name), "-----BEGIN PRIVATE KEY-----\nsecret\n");
  writeFileSync(join(dir, "id.pub"), makeKey().line);
  for (const [args, cause] of [
    ["--key alone", "Cannot read alone.pub"],
    ["--key wrong.pub", "this is a private key"],
    ["--key id.pub", "--user LOGIN"],
    ["--key id.pub --user a:b", "no person's login"],
    ["--user maintainer", "Give --key"],
  ] as const) {
    const { status, stderr } = await init(dir, "--solo", ...args.split(" "));
    expect({ status, stderr }).toEqual({ status: 1, stderr: expect.stringContaining(cause) });
    expect(stderr).not.toContain("secret");
  }
  expect(() => policyIn(dir)).toThrow("ENOENT");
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
