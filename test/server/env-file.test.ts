import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { addToEnvFile, withEnvFile } from "../../src/server/settings.ts";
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

it.each([
  ["a byte order mark", "\ufeffA=1\nB=2\n"],
  ["CRLF", "A=1\r\n\r\nB=2\r\n"],
  ["CR", "A=1\rB=2\r"],
  ["a line of spaces", "A=1\n  \nB=2\n"],
  ["indented comments", "A=1\n  # A=3\n  # mine\nB=2 # two\n"],
  ["tabs", "A=1\t\n\tB=2\n"],
  ["a name with no value", "A=1\nC\nB=2\n"],
  ["export, quotes and spaces", "export A='1'\nB = \"2\" # two\n"],
  ["a name given twice", "A=1\n \nB=1\nB=2"],
])("loses no variable to %s", (_, text) => {
  const path = join(tempFolder(), ".env");
  writeFileSync(path, text);
  expect(withEnvFile(path, {})).toEqual({ A: "1", B: "2" });
});

it("keeps a quoted value of several lines as it is", () => {
  const path = join(tempFolder(), ".env");
  writeFileSync(path, 'KEY="one\n  # two\nB=="\nA=1\n');
  expect(withEnvFile(path, {})).toEqual({ KEY: "one\n  # two\nB==", A: "1" });
});

it("refuses UTF-16, in which it would find no variable", () => {
  const path = join(tempFolder(), ".env");
  writeFileSync(path, "\ufeffA=1\r\n", "utf16le");
  expect(() => withEnvFile(path, {})).toThrow("not valid for encoding utf-8");
});
