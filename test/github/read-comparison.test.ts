import { expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { readComparison } from "../../src/github/comparison.ts";
import { mockGitHub } from "./mock-github.ts";

const { github, api } = mockGitHub();

const oid = (depth: number): Oid => String(depth).padStart(40, "0") as Oid;

function commit(depth: number, message = "Work"): object {
  const fields = { tree: { sha: oid(0) }, message, author: null, committer: null };
  return {
    sha: oid(depth),
    parents: depth ? [{ sha: oid(depth - 1) }] : [],
    commit: fields,
    author: {},
    committer: null,
  };
}

/** One line of history, in which commit N is the child of commit N - 1. */
function serveHistory({ firstPage, omit, long }: { firstPage: number; omit?: number[]; long?: number }): void {
  api()
    .persist()
    .get(/\/compare\//)
    .reply((uri) => {
      const [base, head] = (uri.match(/\d{40}/g) ?? []).map(Number) as [number, number];
      const query = new URLSearchParams(uri.split("?")[1]);
      const [size, page] = [Number(query.get("per_page")), Number(query.get("page"))];
      if (page === 1 && firstPage !== 200) return [firstPage, { message: "The diff is too big" }];
      const ahead = Array.from({ length: Math.max(head - base, 0) }, (_, index) => base + index + 1);
      const listed = ahead.slice((page - 1) * size, page * size).filter((depth) => !omit?.includes(depth));
      const ends = { base_commit: commit(base), merge_base_commit: commit(Math.min(base, head)) };
      return [
        200,
        {
          ...ends,
          total_commits: ahead.length,
          commits: listed.map((depth) => commit(depth, depth === long ? "a".repeat(2 ** 25) : undefined)),
        },
      ];
    });
}

test.for([0, 1, 2, 3, 64, 65, 100, 101, 250])("all %i commits are read though the first page fails", async (total) => {
  serveHistory({ firstPage: 500 });

  const { commits, head, mergeBase } = await readComparison(github, oid(0), oid(total));

  expect(commits.map(({ id }) => id).sort()).toEqual(Array.from({ length: total }, (_, index) => oid(index + 1)));
  expect([mergeBase.id, head.id]).toEqual([oid(0), oid(total)]);
});

test("messages of over 32 Mi characters together are too large", async () => {
  serveHistory({ firstPage: 200, long: 150 });
  await expect(readComparison(github, oid(0), oid(250))).rejects.toThrow("characters in commit messages");
});

test("a comparison that leaves commits out is an error", async () => {
  serveHistory({ firstPage: 200, omit: [2, 3] });
  await expect(readComparison(github, oid(0), oid(5))).rejects.toThrow("left commits out");
});

test("a rate limit on the first page is not worked around", async () => {
  serveHistory({ firstPage: 429 });
  await expect(readComparison(github, oid(0), oid(5))).rejects.toMatchObject({ status: 429 });
});
