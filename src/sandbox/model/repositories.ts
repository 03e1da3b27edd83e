import { join } from "node:path";
import { MAINTAINER, ORGANIZATION } from "../accounts.ts";
import { createGitRepository } from "../git/create-git-repository.ts";
import { GitRepository } from "../git/git-repository.ts";
import { writeFiles } from "../git/write-files.ts";
import type { RepositoryRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { signatureOf } from "./signature-of.ts";

export function findRepository(world: World, owner: string, name: string): Repository | undefined {
  return owner.toLowerCase() === ORGANIZATION.login ? world.repositories.get(name.toLowerCase()) : undefined;
}

export function repositoryById(world: World, id: number): Repository | undefined {
  return [...world.repositories.values()].find((repo) => repo.record.id === id);
}

export async function loadRepositories(world: World): Promise<void> {
  for (const record of world.store.repositories.all()) {
    register(world, record, await GitRepository.open(gitDirOf(world, record.name)));
  }
}

export async function createRepository(
  world: World,
  name: string,
  source: { files: Record<string, string> } | { from: string },
): Promise<void> {
  if (!/^[\w.-]+$/.test(name) || /^\.+$/.test(name)) throw new Error(`${name} is not a repository name.`);
  if (world.repositories.has(name.toLowerCase())) throw new Error(`The sandbox already has a repository ${name}.`);
  const git = await createGitRepository(gitDirOf(world, name), "from" in source ? source.from : undefined);
  if ("files" in source) {
    const author = signatureOf(world, MAINTAINER);
    const tree = await writeFiles(git, undefined, Object.entries(source.files));
    const commit = git.writeCommit({ tree, parents: [], author, committer: author, message: "Start the project" });
    git.setRef("refs/heads/main", commit);
  }
  const record = world.store.repositories.add({
    name,
    defaultBranch: "main",
    allows: { merge: true, squash: true, rebase: true },
    roles: {
      maintainer: "admin",
      reviewer: "write",
      reviewer2: "write",
      "agent[bot]": "write",
      "agent2[bot]": "write",
    },
    createdAt: world.timestamp(),
  });
  register(world, record, git);
}

function register(world: World, record: RepositoryRecord, git: GitRepository): void {
  world.repositories.set(record.name.toLowerCase(), { record, git, fullName: `${ORGANIZATION.login}/${record.name}` });
}

function gitDirOf(world: World, name: string): string {
  return join(world.dataDir, "repositories", `${name}.git`);
}
