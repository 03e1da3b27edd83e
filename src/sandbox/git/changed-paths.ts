import type { Commit } from "./commit.ts";
import type { GitRepository } from "./git-repository.ts";
import { decodeName, type TreeEntry } from "./tree.ts";

export interface ChangedPaths {
  added: string[];
  removed: string[];
  modified: string[];
}

/** What a commit changed against its first parent. */
export async function changedPaths(git: GitRepository, commit: Commit): Promise<ChangedPaths> {
  const paths: ChangedPaths = { added: [], removed: [], modified: [] };
  const list = async (tree: string | undefined): Promise<Map<string, TreeEntry>> =>
    new Map((tree ? await git.tree(tree) : []).map((e) => [e.type === "tree" ? `${e.rawName}/` : e.rawName, e]));

  async function walk(prefix: string, beforeTree: string | undefined, afterTree: string | undefined): Promise<void> {
    const [before, after] = await Promise.all([list(beforeTree), list(afterTree)]);
    for (const name of new Set([...before.keys(), ...after.keys()])) {
      const [old, current] = [before.get(name), after.get(name)];
      if (old?.oid === current?.oid && old?.mode === current?.mode) continue;
      if (name.endsWith("/")) await walk(prefix + name, old?.oid, current?.oid);
      else paths[old && current ? "modified" : old ? "removed" : "added"].push(decodeName(prefix + name));
    }
  }

  const [parent] = commit.parents;
  await walk("", parent && (await git.commit(parent)).tree, commit.tree);
  return paths;
}
