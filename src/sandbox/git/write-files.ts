import type { GitRepository } from "./git-repository.ts";
import { encodeName, FILE_MODE, serializeTree, TREE_MODE } from "./tree.ts";

/** Writes `files` over the tree `base`, keeping the modes of those that exist, and returns the new tree. */
export async function writeFiles(
  git: GitRepository,
  base: string | undefined,
  files: [path: string, content: Buffer | string][],
): Promise<string> {
  const entries = new Map((base ? await git.tree(base) : []).map((entry) => [entry.rawName, entry]));
  const folders = new Map<string, typeof files>();
  for (const [path, content] of files) {
    const [name = "", ...rest] = path.split("/");
    const rawName = encodeName(name);
    if (rest.length > 0) {
      const inside = folders.get(rawName) ?? [];
      inside.push([rest.join("/"), content]);
      folders.set(rawName, inside);
      continue;
    }
    const old = entries.get(rawName);
    const oid = git.writeObject("blob", Buffer.from(content));
    entries.set(rawName, { rawName, mode: old?.type === "blob" ? old.mode : FILE_MODE, type: "blob", oid });
  }
  for (const [rawName, inside] of folders) {
    const old = entries.get(rawName);
    const oid = await writeFiles(git, old?.type === "tree" ? old.oid : undefined, inside);
    entries.set(rawName, { rawName, mode: TREE_MODE, type: "tree", oid });
  }
  return git.writeObject("tree", serializeTree([...entries.values()]));
}
