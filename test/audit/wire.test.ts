import { expect, test } from "vitest";
import { canonicalJson, digest } from "../../src/core/digest.ts";
import { entryText } from "../../src/core/ledger/ledger-entry.ts";
import { sha256 } from "../../src/core/ledger/signing.ts";
import { WireDocument } from "../../src/core/ledger/wire-documents.ts";
import { loadDocument, saveDocument } from "../../src/store/ledger/documents.ts";
import { openTestStore } from "../store/open-test-store.ts";
import { exportOf } from "../support/ledger.ts";
import { HISTORY, releasedFiles } from "../upgrade/released.ts";
import { EXPORT } from "./fixture.ts";

const linesOf = (text: string) =>
  text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
const LINES = linesOf(EXPORT);

test("every entry and document of the release is written again byte for byte", async () => {
  const { env } = releasedFiles();
  const lines = [...LINES];
  for (const { name } of HISTORY.repositories) lines.push(...linesOf(await exportOf({ env, repo: `acme/${name}` })));

  const entries = lines.filter((line) => line.entry);
  const documents = lines.filter((line) => line.document);
  expect(Math.min(entries.length, documents.length)).toBeGreaterThan(20);
  for (const { entry, hash } of entries) expect(sha256(entryText(entry)), `entry ${entry.seq}`).toBe(hash);
  for (const line of documents) expect(digest(WireDocument.parse(line.document))).toBe(line.digest);
});

test("a field that the format does not name is not signed, however deep it lies", () => {
  const { entry } = LINES.find((line) => line.entry?.event.facts?.approvals.length > 0);
  const wider = structuredClone(entry);
  const { facts, verdict } = wider.event;
  for (const holder of [wider.event, facts, facts.approvals[0], facts.approvals[0].by, verdict.reasons[0]])
    holder.internal = "cache";

  expect(entryText(wider)).toBe(canonicalJson(entry));
});

test("a contract with a field that the format does not name is refused, since its digest would cover it", async () => {
  const { db } = await openTestStore();
  const { document } = LINES.find((line) => line.document?.policy);
  const wider = { ...document, policy: { ...document.policy, internal: true } };

  await expect(saveDocument(db, digest(wider), wider)).rejects.toThrow("has a field that the format lacks");
});

test("a tool call is read back with its keys in their order, even one named __proto__", async () => {
  const { db } = await openTestStore();
  const secrets = `{"__proto__":"${"a".repeat(64)}"}`;
  const text = `{"name":"pay","kind":"tool","v":1,"arguments":{"z":1,"__proto__":2,"a":3},"secrets":${secrets}}`;
  const action = JSON.parse(text);
  await saveDocument(db, digest(action), action);

  expect(JSON.stringify(await loadDocument(db, digest(action)))).toBe(text);
});
