import { expect, test, vi } from "vitest";
import { objectId } from "../../src/core/action/tree.ts";
import type { Oid } from "../../src/core/ids.ts";
import { readOwnerSets } from "../../src/engine/policy/owners-file.ts";
import type { GitHubPort } from "../../src/engine/ports.ts";

const TIP = "1".repeat(40) as Oid;

function having(text: string) {
  const blob = Buffer.from(text);
  const readBlob = vi.fn(async () => blob);
  const github = { readObjectIds: async () => [null, objectId("blob", blob), null], readBlob };
  return { readBlob, setsOf: (...paths: string[]) => readOwnerSets(github as unknown as GitHubPort, TIP, paths) };
}

test("one CODEOWNERS is downloaded once, and matched once with the same paths", async () => {
  const { readBlob, setsOf } = having("a @one\nb @two\n");
  const sets = await setsOf("a", "b");
  expect(sets.map(({ names }) => names)).toEqual([["one"], ["two"]]);
  expect(await setsOf("a", "b")).toBe(sets);
  expect(await setsOf("ab")).toEqual([]);
  expect(readBlob).toHaveBeenCalledOnce();
  expect(await having("* @three\n").setsOf("a", "b")).toMatchObject([{ names: ["three"] }]);
});

test("so is one that is past a limit", async () => {
  const { readBlob, setsOf } = having("a".repeat(20_001));
  await expect(setsOf("a")).rejects.toThrow("characters in line 1");
  expect(await setsOf("CODEOWNERS")).toMatchObject([{ faults: [{ why: "too-large" }] }]);
  expect(readBlob).toHaveBeenCalledOnce();
});
