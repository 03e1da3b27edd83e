import { type PullRequestAction, pullRequestAction } from "../core/action/action.ts";
import { UserError } from "../core/errors.ts";
import { mergeBase } from "./merge-base.ts";
import { readChanges } from "./read-changes.ts";
import { resolveCommit } from "./resolve-commit.ts";
import { runGit } from "./run-git.ts";
import { targetBranch } from "./target-branch.ts";

/** The action of a pull request from `head` into `base`, read offline from the clone around `cwd`. */
export async function readAction(cwd: string, base: string, head: string, target?: string): Promise<PullRequestAction> {
  await requireRepository(cwd);
  const baseCommit = await resolveCommit(cwd, base);
  const headCommit = await resolveCommit(cwd, head);
  const branch = await targetBranch(cwd, base, target);
  const from = await mergeBase(cwd, baseCommit, headCommit);
  return pullRequestAction(branch, await readChanges(cwd, from, headCommit));
}

async function requireRepository(cwd: string): Promise<void> {
  const { status, lines, stderr } = await runGit(cwd, ["rev-parse", "--show-object-format"], [128]);
  if (stderr.includes("not a git repository")) {
    throw new UserError(`${cwd} is not in a git repository. Run this inside a clone.`);
  }
  if (status !== 0) throw new UserError(`git cannot open this repository: ${stderr.trim()}`);
  if (lines[0] === "sha256") {
    throw new UserError(
      "This repository names its objects by SHA-256, and a digest is defined over SHA-1 ids. " +
        "Run this in a clone of the repository that is on GitHub.",
    );
  }
}
