import { join } from "node:path";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { createGitRepository } from "../../src/sandbox/git/create-git-repository.ts";
import { diffByGit, diffFiles } from "../../src/sandbox/git/diff-files.ts";
import { GitRepository } from "../../src/sandbox/git/git-repository.ts";
import { commitsOnlyIn, divergence, mergeBase } from "../../src/sandbox/git/history.ts";
import { writeFiles } from "../../src/sandbox/git/write-files.ts";
import { type Content, fastImportCommit } from "../../src/sandbox/script/fast-import-commit.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { DirectClone } from "../support/direct-clone.ts";
import { openSandbox } from "./open-sandbox.ts";

const sample = <T>(arbitrary: fc.Arbitrary<T>, numRuns: number): T[] => fc.sample(arbitrary, { seed: 1, numRuns });

function repository(): GitRepository {
  const git = createGitRepository(join(tempFolder(), "git"));
  onTestFinished(() => git.close());
  return git;
}

test("a short history is read as git reads it, whatever its dates", async () => {
  const git = repository();
  const commits: string[] = [];
  const back = fc.uniqueArray(fc.integer({ min: 1, max: 5 }), { minLength: 1, maxLength: 3 });
  for (const [steps, seconds] of sample(fc.tuple(back, fc.integer({ min: 1, max: 2 })), 30)) {
    // Many commits share a second, and some are older than their parents.
    const author = { name: "A", email: "a@example.com", seconds: seconds + Math.floor(commits.length / 4) };
    const parents = steps.flatMap((step) => commits.at(-step) ?? []);
    const message = `${commits.length}`;
    commits.push(git.writeCommit({ tree: git.emptyTree(), parents, author, committer: author, message }));
  }

  for (const [base, head] of sample(fc.tuple(fc.constantFrom(...commits), fc.constantFrom(...commits)), 25)) {
    const sides = await git.lines(["rev-list", "--left-right", "--date-order", "--reverse", `${base}...${head}`]);
    const ahead = sides.filter((line) => line.startsWith(">")).map((line) => line.slice(1));
    expect(await divergence(git, base, head)).toEqual({ ahead, behind: sides.length - ahead.length });
    expect(await commitsOnlyIn(git, head, [base])).toEqual(ahead);
    expect(await mergeBase(git, base, head)).toBe((await git.lines(["merge-base", base, head], { accept: [1] }))[0]);
  }
});

test("a diff is counted as git counts it", async () => {
  const git = repository();
  const text = fc.string({ unit: fc.constantFrom("a\n", "b\n", "c\n", "d\r\n", "\n", "e"), maxLength: 4 });
  const content = fc.oneof({ weight: 12, arbitrary: text }, { weight: 1, arbitrary: fc.constant("\0") });
  const files = fc.dictionary(fc.constantFrom("a.b", "a/b", "é"), content, { maxKeys: 3 });

  for (const [before, edits, keep] of sample(fc.tuple(files, files, fc.boolean()), 50)) {
    const from = await writeFiles(git, undefined, Object.entries(before));
    const to = await writeFiles(git, keep ? from : undefined, Object.entries(edits));
    expect(await diffFiles(git, from, to)).toEqual(await diffByGit(git, from, to));
  }
});

test("a story's clone makes the commits that git makes, and git finds nothing missing after a push", async () => {
  const { sandbox } = await openSandbox();
  const clone = new DirectClone(join(tempFolder(), "clone"), sandbox, sandbox.repo, () => 0);
  await clone.fetch();
  const content = fc.constantFrom<Content>(
    null,
    null,
    "text\n",
    { mode: "100755", content: "#!" },
    { mode: "120000", content: "target" },
    { mode: "160000", oid: "1".repeat(40) as Oid },
    await clone.folder(clone.tip("main")),
  );
  const path = fc.constantFrom<string | Buffer>("a", "a.b", "a/b", "a/b/c", "a/src", "src", "é", Buffer.from([255]));
  const [ids, script] = [[clone.tip("main")], [] as Buffer[]];

  for (const [files, isMerge] of sample(fc.tuple(fc.array(fc.tuple(path, content)), fc.boolean()), 60)) {
    const commit = { parents: ids.slice(isMerge ? -2 : -1).reverse(), files, message: "Edit", author: "agent[bot]" };
    script.push(fastImportCommit(commit, ids.length));
    ids.push(await clone.commit(commit));
  }
  await clone.push("agent[bot]", "work", ids.at(-1) as Oid);

  const byGit = await new GitRepository(clone.dir).lines(["fast-import", "--quiet"], { input: Buffer.concat(script) });
  expect(ids.slice(1)).toEqual(byGit);
  expect(await sandbox.git(sandbox.repo).lines(["fsck", "--connectivity-only"])).toEqual([]);
});

test("a push without git is held to the rules of one with it", async () => {
  const { sandbox } = await openSandbox();
  const clone = new DirectClone(join(tempFolder(), "clone"), sandbox, sandbox.repo);
  await clone.fetch();
  const main = clone.tip("main");
  const commit = await clone.commit({ parents: [main], files: { a: "a" }, message: "Edit", author: "agent[bot]" });

  await expect(clone.push("outsider", "work", commit)).rejects.toMatchObject({ status: 403 });
  await expect(clone.push("agent[bot]", "main", commit)).rejects.toThrow("protected branch hook declined");

  expect([...sandbox.git(sandbox.repo).refs]).toEqual([["refs/heads/main", main]]);
  expect(sandbox.webhooks.log).toEqual([]);
});
