import { expect, test } from "vitest";
import { atOnce } from "../../src/core/steps.ts";
import { cutPaths } from "../../src/server/webhooks/cut-paths.ts";
import { readNotices } from "../../src/server/webhooks/read-notices.ts";

const LONG = "a".repeat(4 * 1024 * 1024);
const TRICKY = ['a"],"added":["b', "c\\", "é]["];
const id = "1".repeat(40);

const cut = (payload: object): unknown => JSON.parse(atOnce(cutPaths(Buffer.from(JSON.stringify(payload)))).toString());

test("only the lists of paths are cut, whatever a path or a message holds", () => {
  const kept = { message: TRICKY.join(), 'x"added': ["a"], parents: [["b"]] };
  const commit = { added: [...TRICKY, LONG], ...kept, removed: [], modified: TRICKY };
  expect(cut({ commits: [commit, { removed: ["a"] }], after: id })).toEqual({
    commits: [{ ...kept, cut: true }, { cut: true }],
    after: id,
  });
});

test("a push that is large for another reason keeps its paths", () => {
  const payload = { commits: [{ message: LONG, added: TRICKY, removed: [] }] };
  expect(cut(payload)).toEqual(payload);
});

test.for([
  [{}, { removed: [] }],
  [{ cut: true }, null],
])("a commit with %j leaves this known of a push: %j", ([marks, effect]) => {
  const [read] = readNotices("push", {
    installation: { id: 1 },
    repository: { id: 1, full_name: "acme/a", default_branch: "main" },
    sender: { id: 1, login: "reviewer", type: "User" },
    ...{ ref: "refs/heads/main", before: id, after: id, forced: false, head_commit: { id, tree_id: id } },
    commits: [{ id, removed: [], ...marks }],
  });
  expect(read?.notice).toMatchObject({ effect });
});
