import { execFileSync } from "node:child_process";
import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { MAIN } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

test("help needs none of the code that does the work, and no library but commander", () => {
  const dir = tempFolder();
  const needed = ["main", "subcommands", "arguments", "constants", "time"].map((name) => `dist/cli/${name}.js`);
  for (const file of [...needed, "package.json", "node_modules/commander"])
    cpSync(join(MAIN, "../../..", file), join(dir, file), { recursive: true });
  const run = (...args: string[]): string =>
    execFileSync(process.execPath, ["dist/cli/main.js", ...args], { cwd: dir, env: {} }).toString();
  expect(run("--help")).toMatch(/explain .*\bdemo /s);
  expect(run("ledger", "export", "--help")).toContain("--output <FILE>");
});
