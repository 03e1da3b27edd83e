import { type GitRepository, NO_COMMIT } from "./git-repository.ts";

export interface FileDiff {
  path: string;
  previousPath: string | undefined;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  before: { mode: string; oid: string };
  after: { mode: string; oid: string };
  additions: number;
  deletions: number;
}

const STATUSES: Record<string, FileDiff["status"]> = { A: "added", D: "removed", M: "modified", R: "renamed" };

export function diffFiles(git: GitRepository, from: string, to: string): Promise<FileDiff[]> {
  return git.remember(`diff ${from} ${to}`, async () => {
    const { stdout } = await git.run(["diff-tree", "-r", "-M", "-z", "--raw", "--numstat", from, to]);
    const fields = stdout.toString().split("\0");
    const files: FileDiff[] = [];
    let at = 0;
    const next = (): string => fields[at++] ?? "";
    while (fields[at]?.startsWith(":")) {
      const [oldMode = "", mode = "", oldOid = "", oid = "", letter = ""] = next().slice(1).split(" ");
      const status = STATUSES[letter.charAt(0)] ?? "changed";
      const previousPath = status === "renamed" ? next() : undefined;
      const sides = { before: { mode: oldMode, oid: oldOid }, after: { mode, oid } };
      files.push({ path: next(), previousPath, status, ...sides, additions: 0, deletions: 0 });
    }
    for (const file of files) {
      const [additions, deletions] = next().split("\t");
      file.additions = Number(additions) || 0;
      file.deletions = Number(deletions) || 0;
      if (file.status === "renamed") at += 2;
    }
    return files;
  });
}

/** The file's hunks, or nothing for a binary file, a submodule, a very long diff or an unchanged content. */
export async function patchOf(git: GitRepository, file: FileDiff): Promise<string | undefined> {
  const lines = file.additions + file.deletions;
  const sides = [file.before, file.after];
  if (lines === 0 || lines > 3_000 || sides.some(({ mode }) => mode === "160000")) return undefined;
  const blobs = sides.map(({ oid }) => (oid === NO_COMMIT ? git.writeObject("blob", Buffer.alloc(0)) : oid));
  return git.remember(`patch ${blobs}`, async () => {
    const diff = (await git.run(["diff", ...blobs])).stdout.toString();
    return diff.slice(diff.indexOf("\n@@") + 1).replace(/\n$/, "");
  });
}
