import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { addToEnvFile, withEnvFile } from "../../src/server/env-file.ts";
import { tempFolder } from "../cli/temp-folder.ts";

it("lets the environment win over the file, unless its value is empty", () => {
  const path = join(tempFolder(), ".env");
  expect(withEnvFile(path, { A: "env" })).toEqual({ A: "env" });
  writeFileSync(path, 'A=file\nB=file\nKEY="two\\nlines"\n');
  expect(withEnvFile(path, { A: "env", B: "" })).toEqual({ A: "env", B: "file", KEY: "two\nlines" });
});

it("adds to a file without losing a byte of it, and makes it private", () => {
  const path = join(tempFolder(), ".env");
  const before = "# mine\nAPP_ID=\nLOG_LEVEL=debug";
  writeFileSync(path, before, { mode: 0o644 });
  addToEnvFile(path, { APP_ID: "7" });
  expect(readFileSync(path, "utf8")).toBe(`${before}\nAPP_ID=7\n`);
  expect(withEnvFile(path, {})).toEqual({ APP_ID: "7", LOG_LEVEL: "debug" });
  expect(statSync(path).mode & 0o777).toBe(0o600);
});
