import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { publishable } from "../../src/client/publishable.ts";
import { readShown } from "../../src/client/read-shown.ts";
import { WireAction } from "../../src/core/ledger/wire-documents.ts";
import { NOT_REPEATED, renderArguments, withoutArguments } from "../../src/markdown/render-arguments.ts";
import { tempFolder } from "../cli/temp-folder.ts";

function showing(content: string | Buffer) {
  const folder = tempFolder();
  writeFileSync(join(folder, "plan"), content);
  return { v: 1, kind: "tool", name: "apply", arguments: {}, ...readShown(["plan"], folder) } as const;
}

const PLAN = `  # aws_db_instance.main will be updated in-place
  ~ resource "aws_db_instance" "main" {
      ~ password   = (sensitive value)
      + kms_key_id = "arn:aws:kms:us-east-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab"
      + master_user_secret = (known after apply)
      + http_tokens = "required"
      + key_name    = "deploy"
    }
`;

it.each<[string | Buffer, string]>([
  ["\uFEFFa\r\nb\r\n", "```diff\na\nb\n```"],
  [Buffer.from("\uFEFFé\r\n", "utf16le"), "```diff\né\n```"],
  ["a\r\nb\rc\n", "```diff\na\\r\nb\\rc\n```"],
  ["\x1b[1m\x1b[32m+\x1b[0m a\x1b[2K\u202Eb", "```diff\n+ a\\u001b[2K\\u202eb\n```"],
  ["````\n@someone <b>\n", "`````diff\n````\n@someone <b>\n`````"],
  [`a${" ".repeat(100)}destroy`, " destroy\n```"],
])("keeps %j as text, and leaves it out with the arguments", (content, block) => {
  const action = showing(content);
  if (typeof content === "string") expect(action.show?.[0]?.text).toBe(content);
  expect(WireAction.parse(action)).toEqual(action);
  const rendered = renderArguments(action);
  expect(rendered.slice(-block.length)).toBe(block);
  expect(withoutArguments(`Before\n\n${rendered}\n\nAfter`)).toBe(`Before\n\n${NOT_REPEATED}\n\nAfter`);
});

it("takes a plan of a thousand lines", async () => {
  expect(await publishable(showing(PLAN.repeat(130)), {})).toContain("sensitive value");
});

it.each<[string, string | Buffer, string]>([
  ["a binary plan", Buffer.from("PK\x03\x04\0\0"), "binary"],
  ["Latin-1", Buffer.from([0xe9]), "not UTF-8"],
  ["a long text", "a\n".repeat(20_000), "48,000 bytes"],
  ["a huge text", "a".repeat(200_000), "48,000 bytes"],
  ["a text that is long once it is escaped", "\x7f".repeat(20_000), "too long to be shown whole"],
  ["a secret in a diff", "a\n+password: hunter2-x9\n", "a secret in line 2 of plan"],
  ["a secret in a plan", '  + \x1b[1mpassword\x1b[0m = "hunter2-x9"\n', "a secret in line 1 of plan"],
  ["a secret in an aligned plan", `  + password${" ".repeat(30)}= "hunter2-x9"\n`, "a secret in line 1 of plan"],
  ["a secret variable's value", "first line\nsecond 2", "the value of API_TOKEN"],
])("refuses %s", async (_, content, cause) => {
  const propose = async () => publishable(showing(content), { API_TOKEN: "first line\nsecond 2" });
  await expect(propose()).rejects.toThrow(cause);
});

it("refuses what is no file", () => {
  expect(() => readShown(["gone"], tempFolder())).toThrow("no such file");
  expect(() => readShown(["."], tempFolder())).toThrow("not a regular file");
});
