import { spawnSync } from "node:child_process";
import { closeSync, existsSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { MAIN, runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

it("prints its version", async () => {
  expect((await runCli(tempFolder(), ["--version"]).finished).stdout).toBe(`${manifest.version}\n`);
});

it("answers a misspelt subcommand with the nearest one, and lists them all", async () => {
  const { status, stderr } = await runCli(tempFolder(), ["digets"]).finished;
  expect(status).toBe(1);
  expect(stderr).toContain("Did you mean digest?");
  for (const name of ["init", "validate", "explain", "digest", "serve", "sandbox", "demo"])
    expect(stderr).toContain(`\n  ${name} `);
});

it.each([
  [["sandbox", "--data", "file"], {}, /^countersign: EEXIST: .*file.*\n$/],
  [["sandbox"], { TMPDIR: "missing" }, /^countersign: ENOENT: .*missing.*\n$/],
  [["demo"], { TMPDIR: "missing" }, /^countersign: ENOENT: .*missing.*\n$/],
])("says in one line which folder %j cannot use", async (args, env, message) => {
  const folder = tempFolder();
  writeFileSync(join(folder, "file"), "");
  const { status, stderr } = await runCli(folder, args, env).finished;
  expect(status).toBe(1);
  expect(stderr).toMatch(message);
});

it.skipIf(!existsSync("/dev/full"))("says in one line that its output went to a full disk", () => {
  const policy = join(tempFolder(), "policy.yml");
  writeFileSync(policy, "");
  const full = openSync("/dev/full", "w");
  const { status, stderr } = spawnSync(process.execPath, [MAIN, "validate", policy], { stdio: ["ignore", full] });
  closeSync(full);
  expect(status).toBe(1);
  expect(String(stderr)).toBe("countersign: Cannot write the output: ENOSPC: no space left on device, write.\n");
});
