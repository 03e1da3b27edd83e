import { expect, it } from "vitest";
import { checkAbsorbed } from "../../src/audit/check-merges.ts";
import type { Entry } from "../../src/core/action/pull-request-action.ts";
import { objectId } from "../../src/core/action/tree.ts";
import type { Oid } from "../../src/core/ids.ts";
import { openClone } from "../../src/git/clone.ts";
import { fastImportCommit } from "../../src/sandbox/script/fast-import-commit.ts";
import { LocalRepository } from "../git/local-repository.ts";

const path = "src/list.txt";
const TEXTS = { old: "a\nb\nc\nd\n", approved: "A\nb\nc\nd\n", both: "A\nb\nc\nD\n", other: "a\nb\nc\nD\n" };
type Version = keyof typeof TEXTS;
const entry = (name: Version): Entry => ({ mode: "100644", oid: objectId("blob", Buffer.from(TEXTS[name])) });

/** The base holds one version of the file, and the proof says that it holds `stated`. */
async function check(held: Version, stated: Version, onto?: Oid): Promise<string[]> {
  const repository = new LocalRepository();
  repository.git("init -q");
  const input = fastImportCommit(
    { parents: [], files: { ...TEXTS, [path]: TEXTS[held] }, message: "Base", author: "a" },
    1,
  );
  const commit = repository.git("fast-import --quiet", input) as Oid;
  return checkAbsorbed(
    [{ path, before: entry("old"), after: entry("approved") }],
    { onto: onto ?? commit, entries: [{ path, entry: entry(stated) }] },
    await openClone(repository.dir),
  );
}

it.each(["approved", "both"] as const)("accepts a base that has the change (%s)", async (version) => {
  expect(await check(version, version)).toEqual([]);
});

it.each([
  ["old", "old"],
  ["other", "other"],
  ["old", "approved"],
] as const)("refuses a base that holds %s where the proof says %s", async (held, stated) => {
  await expect(check(held, stated)).rejects.toThrow("the new base does not have");
});

it("names the path when the clone lacks the base", async () => {
  expect(await check("approved", "approved", "f".repeat(40) as Oid)).toEqual([path]);
});
