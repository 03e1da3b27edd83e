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
import type { Edit } from "./histories/history.ts";
import { edited } from "./project.ts";
import { MemoryGit } from "./stage/memory-git.ts";

const top = (path: string, text: string | null): Edit => ({ path, text });

/** Each commit's parents and edits: two sides and their merge, conflicts, edits of one file that merge, and files that come and go. */
const GRAPH: [parents: number[], ...edits: Edit[]][] = [
  [[], top("src/a.ts", "0"), top("src/c.ts", "0"), top("b.ts", "0")],
  [[0], top("src/a.ts", "1")],
  [[0], top("b.ts", "1")],
  [[1, 2], top("b.ts", "1")],
  [[2], top("src/a.ts", "2"), top("src/new.ts", "1")],
  [[0], { path: "src/a.ts", text: "1", bottom: true }, top("src/new.ts", "2")],
  [[0], top("b.ts", null)],
];

async function answersOf(git: GitRepository): Promise<unknown[]> {
  const commits: string[] = [];
  const contents: Map<string, string>[] = [];
  for (const [parents, ...edits] of GRAPH) {
    const author = { name: "agent", email: "agent@example.com", seconds: 1_000_000_000 + commits.length };
    const files = edits.reduce(edited, contents[parents[0] ?? 0] ?? new Map());
    const tree = await writeFiles(git, undefined, [...files]);
    const parentIds = parents.map((index) => commits[index] as string);
    contents.push(files);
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
