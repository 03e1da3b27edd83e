import { createHash, createPublicKey, verify } from "node:crypto";
import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { EVENT_FORMS } from "../../src/core/ledger/events.ts";
import { readPage } from "./read-page.ts";

const read = (path: string): string => readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
const EXPORT = read("test/fixtures/ledger-v1/ledger.jsonl");

/** "Checking the chain", step by step, with nothing from `src`. Gives the step that fails, or the number of entries. */
function check(text: string, pem: string): string | number {
  const hash = (bytes: string) => createHash("sha256").update(bytes).digest("hex");
  const valid = (key: string, signature: string, ...words: unknown[]) => {
    const jwk = { kty: "OKP", crv: "Ed25519", x: Buffer.from(key, "hex").toString("base64url") };
    const message = Buffer.from(["countersign-ledger-v1", ...words].join(" "));
    return verify(null, message, createPublicKey({ key: jwk, format: "jwk" }), Buffer.from(signature, "hex"));
  };
  const lines = text
    .replace(/^\ufeff/, "")
    .replaceAll("\r\n", "\n")
    .replace(/\n*$/, "")
    .split("\n");
  const [, head = "", headSignature = ""] = /^{"header":(.*),"signature":"(\w+)"}$/s.exec(lines[0] ?? "") ?? [];
  const { keys, repository } = JSON.parse(head);
  const mine = Buffer.from(createPublicKey(pem).export({ format: "jwk" }).x ?? "", "base64url").toString("hex");
  const start = keys.findIndex(({ key }: { key: string }) => key === mine);
  if (start < 0) return "step 1";
  for (let at = start + 1; at < keys.length; at++)
    if (!valid(keys[at - 1].key, keys[at].endorsement, "successor", at, keys[at].key)) return "step 1";
  if (!valid(keys.at(-1).key, headSignature, "header", repository.id, hash(head))) return "step 2";

  const documents = new Set<string>();
  let [seq, prev, lastKey] = [0, "0".repeat(64), 0];
  for (const line of lines.slice(1, -1)) {
    const [, document, digest = ""] = /^{"document":(.*),"digest":"(\w+)"}$/s.exec(line) ?? [];
    if (document) {
      if (hash(document) !== digest) return "step 3";
      documents.add(digest);
      continue;
    }
    const [, value = "", given, key, signature = ""] =
      /^{"entry":(.*),"hash":"(\w+)","key":(\d+),"signature":"(\w+)"}$/s.exec(line) ?? [];
    const { event, ...entry } = JSON.parse(value);
    if (hash(value) !== given || entry.repository !== repository.id || entry.seq !== ++seq || entry.prev !== prev)
      return "step 4";
    if (Number(key) < lastKey || !valid(keys[Number(key)].key, signature, "entry", repository.id, seq, given))
      return "step 5";
    const { contract, text, builtIn, proof, facts, from, to } = event;
    const named = [contract, text, builtIn, proof, facts?.digest, facts?.contract, from?.digest, to?.digest];
    if (named.some((one) => one && !documents.has(one))) return "step 6";
    [prev, lastKey] = [given, Number(key)];
  }

  const [, tail, tailSignature = ""] = /^{"trailer":(.*),"signature":"(\w+)"}$/s.exec(lines.at(-1) ?? "") ?? [];
  const expected = JSON.stringify({ entries: seq, head: prev, lines: hash(`${lines.slice(0, -1).join("\n")}\n`) });
  return tail === expected && valid(keys.at(-1).key, tailSignature, "trailer", repository.id, hash(tail))
    ? seq
    : "step 7";
}

test.for(["key.pub", "old-key.pub"])("a verifier that follows the doc accepts an export, given %s", (name) => {
  expect(check(EXPORT, read(`test/fixtures/ledger-v1/${name}`))).toBe(EXPORT.match(/^{"entry":/gm)?.length);
});

test.for([
  ["step 2", EXPORT.replace("acme/app", "acme/api")],
  ["step 3", EXPORT.replace("src/refunds.js", "src/refunds.ts")],
  ["step 4", EXPORT.replace("This drops the guide", "This keeps the guide")],
  ["step 5", EXPORT.replace('"key":0,', '"key":1,')],
  ["step 6", EXPORT.replace(/^{"document":.*\n/m, "")],
  ["step 7", EXPORT.replace(/^{"trailer":.*\n/m, "")],
])("it refuses a changed export at %s", ([step, text]) => {
  expect(check(text as string, read("test/fixtures/ledger-v1/key.pub"))).toBe(step);
});

test("the doc has one row for each type of event, with exactly the fields that are signed", () => {
  const listed = readPage("ledger.md")
    .table("`type`")
    .flatMap(([type, fields]) => [type.text, ...fields.spans.map((span) => `${type.text} ${span.split(".")[0]}`)]);
  const signed = EVENT_FORMS.flatMap(({ shape: { type, ...fields } }) => [
    `\`${type.value}\``,
    ...Object.keys(fields).map((field) => `\`${type.value}\` ${field}`),
  ]);

  expect(new Set(listed)).toEqual(new Set(signed));
});
