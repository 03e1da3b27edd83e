import { createHash } from "node:crypto";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import type { Oid } from "../../src/core/ids.ts";
import { findOwnProgram } from "../../src/git/find-program.ts";
import { type Files, fastImportCommit } from "../../src/sandbox/script/fast-import-commit.ts";
import { LocalRepository } from "../git/local-repository.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

const demo = (...args: string[]) => runCli(tempFolder(), ["demo", ...args]).finished;

function repositoryWith(history: (commit: (parents: Oid[], files: Files, message?: string) => Oid) => Oid) {
  const repository = new LocalRepository();
  repository.git("init -q -b trunk");
  let seconds = 1_700_000_000;
  const tip = history((parents, files, message = "Work") => {
    const input = fastImportCommit({ parents, files, message, author: "someone" }, seconds++);
    return repository.git("fast-import --quiet --force", input) as Oid;
  });
  repository.git(`update-ref refs/heads/trunk ${tip}`);
  return repository;
}

function mergedBranches(): LocalRepository {
  return repositoryWith((commit) => {
    let trunk = commit([], { "a.txt": "a\n", "old.txt": "old\n" });
    const merge = (subject: string, files: Files) => {
      trunk = commit([trunk, commit([trunk], files)], files, subject);
    };
    merge("Merge an edit", { "a.txt": "A\n", "b.txt": "b\n" });
    merge("Merge a deletion \u001b[2J", { "old.txt": null });
    const [left, right] = [commit([trunk], { left: "l" }), commit([trunk], { right: "r" })];
    const crossed = commit([commit([right, left], { left: "l" }, "Merge left")], { "c.txt": "c\n" });
    trunk = commit([commit([left, right], { right: "r" }, "Merge right"), crossed], { "c.txt": "c\n" }, "Criss-cross");
    trunk = commit([trunk, commit([], { imported: "i" })], { imported: "i" }, "Merge another project");
    return commit([trunk, commit([trunk], { x: "x" }), commit([trunk], { y: "y" })], { x: "x", y: "y" }, "Octopus");
  });
}

function fingerprint(dir: string): string[] {
  return readdirSync(dir, { recursive: true, encoding: "utf8" }).map((name) => {
    const path = join(dir, name);
    const stats = statSync(path);
    return `${name} ${stats.mtimeMs} ${stats.isFile() && createHash("sha256").update(readFileSync(path)).digest("hex")}`;
  });
}

test("the demo prints each check as it turns, and leaves nothing behind", async () => {
  const temp = tempFolder();
  const signs = findOwnProgram("ssh-keygen", process.env, temp) !== undefined;

  const { status, stdout, stderr } = await runCli(temp, ["demo"], { TMPDIR: temp }).finished;

  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  expect(stdout.match(/(?<=[●✔✘] )\w+|The merge is refused|Merged\./g)).toEqual([
    "action_required",
    "action_required",
    "success",
    "success",
    "failure",
    "The merge is refused",
    "failure",
    "failure",
    "success",
    "Merged.",
    "failure",
    "failure",
    "The merge is refused",
    "failure",
    "success",
    "Merged.",
    ...(signs ? ["action_required", "The merge is refused", "success", "Merged."] : []),
  ]);
  expect(stdout).toMatch(signs ? /only your\s+signature.*1 grant signed with a key/s : /needs the ssh-keygen/);
  expect(stdout).toMatch(/CRITICAL, not covered.*\n +modified \.github\/workflows\/ci\.yml\n/);
  expect(stdout).toMatch(/HIGH, not covered.*\n +deleted test\/login\.test\.js\n/);
  expect(stdout).toMatch(/modified src\/auth\/login\.js · covered by #\d+\/task-1\n/);
  expect(stdout).toMatch(
    /Verified \d+ entries of acme\/app.*([23]) authorized merges: \1 landed exactly.*Refused at entry \d+/s,
  );
  expect(stdout).not.toContain("\u001b");
  expect(stdout).toMatch(/The gate answers: refused\..*digest-mismatch[^=]*target=prod/);
  expect(stdout).toMatch(
    /\$ terraform apply\n +Countersign blocked.*reviewer: \/approve.*apply\n +The hook lets it through/s,
  );
  expect(readdirSync(temp)).toEqual([]);
});

describe("--from", () => {
  test("replays merged branches, says what it skipped, and does not write to the repository", async () => {
    const { dir } = mergedBranches();
    const before = fingerprint(dir);

    const { status, stdout, stderr } = await demo("--from", dir);

    expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
    expect(stdout).toMatch(/Merge an edit +waiting → approved → red {2}[0-9a-f]{16} {2}2 files/);
    expect(stdout).not.toContain("\u001b");
    expect(stdout.split("\n\n").at(-1)?.trim().split(/\n */)).toEqual([
      "Looked at 7 of 7 merges, newest first.",
      "4 went from waiting to approved to red, with the App's digest equal to the CLI's",
      "0 gave a wrong result",
      "1 skipped: an octopus merge",
      "1 skipped: no history in common with its base",
      "1 skipped: the App refuses it as ambiguous-merge-base",
    ]);
    expect(fingerprint(dir)).toEqual(before);
  });

  test("stops after --count branches", async () => {
    const { stdout } = await demo("--from", mergedBranches().dir, "--count", "1");

    expect(stdout.match(/waiting → approved → red/g)).toHaveLength(1);
    expect(stdout).toContain("Looked at 4 of 7 merges");
  });

  test("fails when every branch is skipped", async () => {
    const { dir } = repositoryWith((commit) => commit([commit([], { a: "a" }), commit([], { b: "b" })], { b: "b" }));

    expect(await demo("--from", dir)).toMatchObject({ status: 1, stderr: expect.stringContaining("was skipped") });
  });

  test.for<[string, () => string[], string]>([
    ["a missing folder", () => ["--from", join(tempFolder(), "missing")], "is not a folder"],
    ["a folder that is no repository", () => ["--from", tempFolder()], "is not a git repository"],
    ["a history without merges", () => ["--from", repositoryWith((commit) => commit([], {})).dir], "no merge commits"],
    ["a shallow clone", () => ["--from", mergedBranches().clone("--depth 2").dir], "git fetch --unshallow"],
    ["a count of 0", () => ["--from", ".", "--count", "0"], "1 or more"],
    ["a count without a repository", () => ["--count", "3"], "--from GIT_DIR"],
  ])("explains %s", async ([, args, message]) => {
    expect(await demo(...args())).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining(message) });
  });
});
