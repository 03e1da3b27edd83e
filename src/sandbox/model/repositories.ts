import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { type Account, accountByLogin, MAINTAINER, ORGANIZATION } from "../accounts.ts";
import { cloneGitRepository, createGitRepository } from "../git/create-git-repository.ts";
import { forkGitRepository } from "../git/fork-git-repository.ts";
import { GitRepository } from "../git/git-repository.ts";
import { writeFiles } from "../git/write-files.ts";
import { found, HttpError } from "../http-error.ts";
import { saveRuleset } from "../rules/save-ruleset.ts";
import { gateRuleset } from "../rules/stock-rulesets.ts";
import type { PullRecord, RepositoryRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { signatureOf } from "./signature-of.ts";

const ROLES = {
  maintainer: "admin",
  reviewer: "write",
  reviewer2: "write",
  "agent[bot]": "write",
  "agent2[bot]": "write",
} as const;

/** The repository that has this name, or else the one that had it. */
export function findRepository(world: World, owner: string, name: string): Repository | undefined {
  const wanted = `${owner}/${name}`.toLowerCase();
  const all = [...world.repositories.values()];
  return (
    all.find((repo) => repo.fullName.toLowerCase() === wanted) ??
    all.findLast((repo) => repo.record.formerNames.includes(wanted))
  );
}

/** The repository that `owner/name` means. A bare name is one of `acme`. */
export function repositoryNamed(world: World, fullName: string): Repository {
  const repo = findRepository(world, ...splitName(fullName));
  if (!repo) throw new HttpError(404, `The sandbox has no repository ${fullName}.`);
  return repo;
}

export function repositoryById(world: World, id: number): Repository | undefined {
  return world.repositories.get(id);
}

export function firstRepository(world: World): Repository {
  return found(world.repositories.values().next().value);
}

export function headRepositoryOf(world: World, pull: PullRecord): Repository {
  return found(repositoryById(world, pull.fork ?? pull.repository));
}

/** The repository with all that it is related to by forking. */
export function networkOf(world: World, repo: Repository): Repository[] {
  return [...world.repositories.values()].filter((other) => other.git.network === repo.git.network);
}

export async function loadRepositories(world: World): Promise<void> {
  for (const record of world.store.repositories.all()) {
    const parent = record.parent === undefined ? undefined : repositoryById(world, record.parent);
    register(world, record, await GitRepository.open(gitDirOf(world, record.folder), parent?.git));
  }
}

export async function createRepository(
  world: World,
  fullName: string,
  source: { files: Record<string, string> } | { from: string },
  installed = true,
): Promise<Repository> {
  const [login, name] = splitName(fullName);
  const owner = login === MAINTAINER.login ? MAINTAINER : organizationNamed(login);
  requireFreeName(world, owner, name);
  const folder = world.repositories.size === 0 ? name : randomUUID();
  const dir = gitDirOf(world, folder);
  const git = "from" in source ? await cloneGitRepository(dir, source.from) : createGitRepository(dir);
  if ("files" in source) {
    const author = signatureOf(world, MAINTAINER);
    const tree = await writeFiles(git, undefined, Object.entries(source.files));
    const commit = git.writeCommit({ tree, parents: [], author, committer: author, message: "Start the project" });
    git.setRef("refs/heads/main", commit);
  }
  const fields = { ...blankRecord(world), owner, name, folder, installed, private: false, defaultBranch: "main" };
  const repo = register(world, world.store.repositories.add({ ...fields, roles: ROLES }), git);
  saveRuleset(world, repo, gateRuleset());
  return repo;
}

/** One with no commit, no ruleset and no App, whose maker is its admin. */
export function createEmptyRepository(
  world: World,
  maker: Account,
  fields: Pick<RepositoryRecord, "owner" | "name" | "private" | "allows">,
): Repository {
  requireFreeName(world, fields.owner, fields.name);
  const folder = randomUUID();
  const git = createGitRepository(gitDirOf(world, folder));
  const roles = { ...(fields.owner.type === "Organization" && ROLES), [maker.login]: "admin" } as const;
  const record = { ...blankRecord(world), ...fields, folder, roles, installed: false, defaultBranch: "main" };
  return register(world, world.store.repositories.add(record), git);
}

/** An owner has one fork in a network, so asking again gives the same one. */
export function forkRepository(world: World, parent: Repository, owner: Account, name: string): Promise<Repository> {
  return parent.git.exclusively(async () => {
    const existing = networkOf(world, parent).find(({ record }) => record.owner.id === owner.id);
    if (existing) return existing;
    requireFreeName(world, owner, name);
    const { id, defaultBranch } = parent.record;
    const folder = randomUUID();
    const git = forkGitRepository(gitDirOf(world, folder), parent.git, defaultBranch);
    const record = world.store.repositories.add({
      ...blankRecord(world),
      ...{ owner, name, folder, defaultBranch },
      parent: id,
      private: parent.record.private,
      installed: false,
      roles: owner.type === "Organization" ? ROLES : { [owner.login]: "admin" },
    });
    return register(world, record, git);
  });
}

export function organizationNamed(login: string): Account {
  const account = accountByLogin(login);
  if (account?.type !== "Organization") throw new HttpError(422, `The organizations are acme and other, not ${login}.`);
  return account;
}

export function requireFreeName(world: World, owner: Account, name: string): void {
  if (!/^[\w.-]+$/.test(name) || /^\.+$/.test(name)) throw new HttpError(422, `${name} is not a repository name.`);
  const fullName = `${owner.login}/${name}`;
  if (findRepository(world, owner.login, name)?.fullName.toLowerCase() === fullName.toLowerCase()) {
    throw new HttpError(422, `The sandbox already has a repository ${fullName}.`);
  }
}

function splitName(fullName: string): [owner: string, name: string] {
  const slash = fullName.indexOf("/");
  return [slash === -1 ? ORGANIZATION.login : fullName.slice(0, slash), fullName.slice(slash + 1)];
}

function blankRecord(world: World): Pick<RepositoryRecord, "formerNames" | "allows" | "createdAt"> {
  return {
    formerNames: [],
    allows: { merge: true, squash: true, rebase: true },
    createdAt: world.timestamp(),
  };
}

function register(world: World, record: RepositoryRecord, git: GitRepository): Repository {
  const repo = {
    record,
    git,
    get fullName() {
      return `${record.owner.login}/${record.name}`;
    },
  };
  world.repositories.set(record.id, repo);
  return repo;
}

function gitDirOf(world: World, folder: string): string {
  return join(world.dataDir, "repositories", `${folder}.git`);
}
