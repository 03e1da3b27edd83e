import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createGitRepository } from "../../src/sandbox/git/create-git-repository.ts";
import { diffFiles } from "../../src/sandbox/git/diff-files.ts";
import type { GitRepository } from "../../src/sandbox/git/git-repository.ts";
import { commitsOnlyIn, divergence, mergeBase } from "../../src/sandbox/git/history.ts";
import { mergedTree } from "../../src/sandbox/git/merge.ts";
import { writeFiles } from "../../src/sandbox/git/write-files.ts";
import { MemoryGit } from "./stage/memory-git.ts";

/** Each commit's parents, and the text of two files: two sides, a merge of them, and an edit that conflicts. */
const GRAPH: [parents: number[], a: string, b: string][] = [
  [[], "0", "0"],
  [[0], "1", "0"],
  [[0], "0", "1"],
  [[1, 2], "1", "1"],
  [[2], "2", "1"],
];

async function answersOf(git: GitRepository): Promise<unknown[]> {
  const commits: string[] = [];
  for (const [parents, a, b] of GRAPH) {
    const author = { name: "agent", email: "agent@example.com", seconds: 1_000_000_000 + commits.length };
    const tree = await writeFiles(git, undefined, Object.entries({ "src/a.ts": `${a}\n`, "b.ts": `${b}\n` }));
    const parentIds = parents.map((index) => commits[index] as string);
    commits.push(git.writeCommit({ tree, parents: parentIds, author, committer: author, message: "Change" }));
  }
  const answers = [];
  for (const ours of commits) {
    for (const theirs of commits) {
      answers.push({
        divergence: await divergence(git, ours, theirs),
        base: await mergeBase(git, ours, theirs),
        only: await commitsOnlyIn(git, ours, [theirs]),
        diff: await diffFiles(git, ours, theirs),
        merged: await mergedTree(git, ours, theirs),
      });
    }
  }
  return answers;
}

test("the repository in memory answers as git does", async () => {
  const dir = mkdtempSync(join(tmpdir(), "countersign-git-"));
  const git = await createGitRepository(join(dir, "app.git"));
  onTestFinished(async () => {
    await git.close();
    rmSync(dir, { recursive: true });
  });
  expect(await answersOf(new MemoryGit())).toEqual(await answersOf(git));
});
