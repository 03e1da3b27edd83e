import type { Commit } from "./commit.ts";
import type { GitRepository } from "./git-repository.ts";
import { decodeName, type TreeEntry } from "./tree.ts";

export interface ChangedPaths {
  added: string[];
  removed: string[];
  modified: string[];
}

/** A path that is no folder, and what two trees have there. */
export interface ChangedEntry {
  path: string;
  before: TreeEntry | undefined;
  after: TreeEntry | undefined;
}

/** What a commit changed against its first parent. */
export async function changedPaths(git: GitRepository, commit: Commit): Promise<ChangedPaths> {
  const paths: ChangedPaths = { added: [], removed: [], modified: [] };
  const [parent] = commit.parents;
  const changed = await changedEntries(git, parent && (await git.commit(parent)).tree, commit.tree);
  for (const { path, before, after } of changed)
    paths[before && after ? "modified" : before ? "removed" : "added"].push(path);
  return paths;
}

/** Where two trees differ, in git's order. */
export async function changedEntries(
  git: GitRepository,
  beforeTree: string | undefined,
  afterTree: string | undefined,
): Promise<ChangedEntry[]> {
  const changed: ChangedEntry[] = [];
  const list = async (tree: string | undefined): Promise<Map<string, TreeEntry>> =>
    new Map((tree ? await git.tree(tree) : []).map((e) => [e.type === "tree" ? `${e.rawName}/` : e.rawName, e]));

  async function walk(prefix: string, oldTree: string | undefined, newTree: string | undefined): Promise<void> {
    const [old, current] = await Promise.all([list(oldTree), list(newTree)]);
    for (const name of [...new Set([...old.keys(), ...current.keys()])].sort()) {
      const [before, after] = [old.get(name), current.get(name)];
      if (before?.oid === after?.oid && before?.mode === after?.mode) continue;
      if (name.endsWith("/")) await walk(prefix + name, before?.oid, after?.oid);
      else changed.push({ path: decodeName(prefix + name), before, after });
    }
  }

  await walk("", beforeTree, afterTree);
  return changed;
}
