import fc from "fast-check";
import { expect, test } from "vitest";
import { divide } from "../../src/core/action/parts.ts";
import { compareActions, keyOf, pullRequestAction } from "../../src/core/action/pull-request-action.ts";
import { canonicalJson, digest } from "../../src/core/digest.ts";
import { atOnce } from "../../src/core/steps.ts";
import { findTarget } from "../../src/redaction/find-traces.ts";
import { copyStore } from "../../src/store/database/copy-store.ts";
import { findDamage } from "../../src/store/database/repair.ts";
import { loadDocument, loadUnverified, saveChanges, saveDocument } from "../../src/store/ledger/documents.ts";
import { openTestStore } from "./open-test-store.ts";

const entry = (seed: number) => ({ mode: "100644", oid: seed.toString(16).padStart(40, "0") });
const added = (name: string | Uint8Array, seed = 1) => ({
  key: keyOf(Buffer.from(name)),
  before: null,
  after: entry(seed),
});
const FILES = Array.from({ length: 3000 }, (_, at) => added(`src/${at % 30}/file-${at}.ts`, at));

const divided = (changes, known = new Map()) => atOnce(divide(pullRequestAction("main", changes), known));
const FIRST = divided(FILES);
const SECOND = divided([added("README.md"), ...FILES]);

async function storeWith(...versions) {
  const { db } = await openTestStore();
  for (const version of versions) await saveChanges(db, version);
  return db;
}

test("the digest that is taken in parts is the action's, whatever its names hold", () => {
  const name = fc.oneof(fc.string({ unit: "binary", minLength: 1 }), fc.uint8Array({ minLength: 1 }));
  const property = fc.property(fc.string({ unit: "binary" }), fc.array(name), (branch, names) => {
    const changes = names.map((one) => ({ ...added(one), before: entry(2) }));
    const action = pullRequestAction(branch, changes);
    expect(atOnce(divide(action, new Map())).digest).toBe(digest(action));
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
  expect(FIRST.parts.length).toBeGreaterThan(4);
  expect(FIRST.digest).toBe(digest(pullRequestAction("main", FILES)));
});

test("a file that is added before all the others stores one part and an index", async () => {
  const db = await storeWith(FIRST, SECOND);

  expect(await db.selectFrom("documents").select("digest").execute()).toHaveLength(FIRST.parts.length + 3);
  for (const { digest: name } of [FIRST, SECOND]) {
    expect(digest(await loadDocument(db, name))).toBe(name);
    expect(digest(await loadUnverified(db, name))).toBe(name);
  }
});

test("two versions in memory share the changes in which they agree", async () => {
  const known = new Map();
  const { action } = divided([added("README.md"), ...FILES], known);

  const earlier = await loadDocument(await storeWith(FIRST), FIRST.digest, known);

  expect(earlier.changes.at(-1)).toBe(action.changes.at(-1));
  expect(compareActions(earlier, action)).toEqual({ added: [action.changes[0]], dropped: [], changed: [] });
});

test("a large action that is stored whole opens, and is not stored again", async () => {
  const db = await storeWith();
  await saveDocument(db, FIRST.digest, FIRST.action);

  await saveChanges(db, FIRST);

  expect(await db.selectFrom("documents").select("digest").execute()).toHaveLength(1);
  expect(canonicalJson(await loadDocument(db, FIRST.digest))).toBe(canonicalJson(FIRST.action));
});

const LAST = FIRST.parts.at(-1).digest;
const edit = (digest: string, change: (body: string) => string) => async (db) => {
  const { body } = await db.selectFrom("documents").selectAll().where("digest", "=", digest).executeTakeFirst();
  await db
    .updateTable("documents")
    .set({ body: change(body) })
    .where("digest", "=", digest)
    .execute();
};

test.for([
  ["a part is changed", LAST, edit(LAST, (body) => body.replace("file-", "other-"))],
  ["a part is missing", LAST, (db) => db.deleteFrom("documents").where("digest", "=", LAST).execute()],
  ["the index leaves a part out", FIRST.digest, edit(FIRST.digest, (body) => body.replace(`,"${LAST}"`, ""))],
  ["the index names another base", FIRST.digest, edit(FIRST.digest, (body) => body.replace("main", "other"))],
])("if %s the action does not open, and repair names the row once", async ([, row, damage]) => {
  const db = await storeWith(FIRST, SECOND);
  const known = new Map(FIRST.parts.map((part) => [part.digest, part.changes]));

  await damage(db);

  await expect(loadDocument(db, FIRST.digest, known)).rejects.toThrow(`The row ${row} of the table documents`);
  expect((await findDamage(db)).map(({ key }) => key)).toEqual([{ digest: row }]);
});

test("a copy has the parts, and neither they nor their index can be redacted", async () => {
  const copy = await storeWith();
  await copy.deleteFrom("repositories").execute();

  await copyStore(await storeWith(FIRST), copy, async () => {});

  expect(digest(await loadDocument(copy, FIRST.digest))).toBe(FIRST.digest);
  for (const name of [FIRST.digest, LAST]) await expect(findTarget(copy, name)).rejects.toThrow("cannot be redacted");
});
