import { expect, test } from "vitest";
import { decodeTree, objectId } from "../../src/core/action/tree.ts";
import type { Oid } from "../../src/core/ids.ts";
import { atOnce } from "../../src/core/steps.ts";
import { newTreeCache, Trees } from "../../src/github/trees.ts";
import { entry } from "../core/examples.ts";
import { mockGitHub, REPOSITORY } from "./mock-github.ts";

const { github, api } = mockGitHub();

/** No listing hashes to this. */
const TREE = "a".repeat(40) as Oid;

function serveGraphql(names: string[]): void {
  const entries = names.map((name) => ({ nameRaw: btoa(name), mode: 0o100644, oid: entry(name).oid }));
  api()
    .post("/graphql")
    .reply(200, { data: { repository: { databaseId: 1, o0: { oid: TREE, entries } } } });
}

function serveRest(names: string[], truncated = false): void {
  const tree = names.map((path) => ({ path, mode: "100644", sha: entry(path).oid }));
  api().get(`${REPOSITORY}/git/trees/${TREE}`).query(true).reply(200, { truncated, tree });
}

test("a tree that never hashes back is taken once two sources agree, and then kept", async () => {
  const trees = new Trees(github, newTreeCache());
  serveGraphql(["a", "b"]);
  serveRest(["a", "b"]);

  await trees.load([TREE]);

  expect([...decodeTree((await trees.load([TREE])).get(TREE) as Buffer).keys()]).toEqual(["a", "b"]);
});

test.for<[string, string[], boolean]>([
  ["lists more", ["a", "b"], false],
  ["is truncated", ["a"], true],
])("it is refused where the second source %s", async ([, names, truncated]) => {
  serveGraphql(["a"]);
  serveRest(names, truncated);
  await expect(new Trees(github, newTreeCache()).load([TREE])).rejects.toThrow("incomplete");
});

test.for([[["a", "a"]], [["a/b"]]])("a tree with the names %j is refused", async ([names]) => {
  serveGraphql(names as string[]);
  await expect(new Trees(github, newTreeCache()).load([TREE])).rejects.toThrow("malformed");
});

test("a hinted path cannot spell a tree that repeats a name", () => {
  const blob = "61".repeat(20) as Oid;
  const row = `100644 a\0${"a".repeat(20)}`;
  const [empty, twice] = ["", row + row].map((text) => objectId("tree", Buffer.from(text))) as [Oid, Oid];
  const once = objectId("tree", Buffer.from(row));
  const trees = new Trees(github, newTreeCache());

  atOnce(trees.derive(once, empty, [["a", blob]]));
  atOnce(trees.derive(twice, empty, [[`a\0${"a".repeat(20)}100644 a`, blob]]));

  expect([trees.cached(once)?.toString(), trees.cached(twice)]).toEqual([row, undefined]);
});
