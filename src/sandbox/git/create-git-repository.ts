import { appendFileSync, mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { GitRepository } from "./git-repository.ts";
import { runGit } from "./run-git.ts";

const CONFIG = `[core]
fsync = none
[gc]
auto = 0
[receive]
autogc = false
hideRefs = refs/pull
[uploadpack]
allowAnySHA1InWant = true
allowFilter = true
`;

/** Makes an empty bare repository whose default branch is `main`. */
export function createGitRepository(dir: string): GitRepository {
  // The journal does not know this repository, so whatever is here was left by a start that failed.
  rmSync(dir, { recursive: true, force: true });
  for (const folder of ["objects", "refs"]) mkdirSync(join(dir, folder), { recursive: true });
  writeFileSync(join(dir, "config"), `[core]\nrepositoryformatversion = 0\nbare = true\n${CONFIG}`);
  const git = new GitRepository(dir);
  git.setDefaultBranch("main");
  return git;
}

/** Makes a bare clone of `from`, in which the default branch is called `main`. */
export async function cloneGitRepository(dir: string, from: string): Promise<GitRepository> {
  rmSync(dir, { recursive: true, force: true });
  await runGit(["clone", resolve(from), "--quiet", "--bare", "--template=", dir]);
  appendFileSync(join(dir, "config"), CONFIG);
  await renameHeadToMain(dir, from);
  const git = await GitRepository.open(dir);
  git.setDefaultBranch("main");
  return git;
}

async function renameHeadToMain(dir: string, from: string): Promise<void> {
  const options = { env: { GIT_DIR: dir }, accept: [1] };
  const head = await runGit(["rev-parse", "--quiet", "--verify", "HEAD^{commit}"], options);
  if (head.code !== 0) throw new Error(`${from} has no commit at HEAD for the sandbox to start from.`);
  const branch = (await runGit(["symbolic-ref", "--quiet", "HEAD"], options)).stdout.toString().trim();
  if (branch) await runGit(["update-ref", "-d", branch], options);
  await runGit(["update-ref", "refs/heads/main", head.stdout.toString().trim()], { env: options.env });
}
