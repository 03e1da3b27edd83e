import { type ChangedEntry, changedEntries } from "./changed-paths.ts";
import { type GitRepository, NO_COMMIT } from "./git-repository.ts";
import { EXECUTABLE_MODE, FILE_MODE, type TreeEntry } from "./tree.ts";

export interface FileDiff {
  path: string;
  previousPath: string | undefined;
  status: "added" | "removed" | "modified" | "renamed" | "changed";
  before: { mode: string; oid: string };
  after: { mode: string; oid: string };
  additions: number;
  deletions: number;
}

type LineCounts = Pick<FileDiff, "additions" | "deletions">;

const STATUSES: Record<string, FileDiff["status"]> = { A: "added", D: "removed", M: "modified", R: "renamed" };

const FEW_EDITS = 50;
const SMALL_BLOB = 16_384;

/** What changed between two commits, or since the empty tree. */
export function diffFiles(git: GitRepository, from: string, to: string): Promise<FileDiff[]> {
  return git.remember(`diff ${from} ${to}`, async () => (await plainDiff(git, from, to)) ?? diffByGit(git, from, to));
}

/** The paths that `diffFiles` gives, without counting lines. Null if there are more than `most`. */
export async function diffPaths(git: GitRepository, from: string, to: string, most: number): Promise<string[] | null> {
  const changed = await entriesBetween(git, from, to);
  if (changed.length > most) return null;
  return (mayRename(changed) ? await diffFiles(git, from, to) : changed).map(({ path }) => path);
}

async function entriesBetween(git: GitRepository, from: string, to: string): Promise<ChangedEntry[]> {
  const treeOf = async (oid: string): Promise<string> => (await git.resolveCommit(oid))?.tree ?? oid;
  return changedEntries(git, await treeOf(from), await treeOf(to));
}

function mayRename(changed: ChangedEntry[]): boolean {
  return changed.some(({ before }) => !before) && changed.some(({ after }) => !after);
}

/** The diff, if it takes no search: nothing can have been renamed, and each file has one run of changed lines. */
async function plainDiff(git: GitRepository, from: string, to: string): Promise<FileDiff[] | undefined> {
  const changed = await entriesBetween(git, from, to);
  if (mayRename(changed)) return undefined;
  const files: FileDiff[] = [];
  const counted = new Map<string, LineCounts | undefined>();
  for (const { path, before, after } of changed) {
    const edit = `${before?.mode} ${before?.oid} ${after?.mode} ${after?.oid}`;
    if (!counted.has(edit)) counted.set(edit, countOneRun(await linesOf(git, before), await linesOf(git, after)));
    const counts = counted.get(edit);
    if (!counts || counted.size > FEW_EDITS) return undefined;
    const status = before && after ? "modified" : before ? "removed" : "added";
    files.push({ path, previousPath: undefined, status, before: sideOf(before), after: sideOf(after), ...counts });
  }
  return files;
}

function sideOf(entry: TreeEntry | undefined): FileDiff["before"] {
  return entry ? { mode: entry.mode.toString(8), oid: entry.oid } : { mode: "000000", oid: NO_COMMIT };
}

/** Nothing unless it is a small text file. */
async function linesOf(git: GitRepository, entry: TreeEntry | undefined): Promise<string[] | undefined> {
  if (!entry) return [];
  const isFile = entry.mode === FILE_MODE || entry.mode === EXECUTABLE_MODE;
  if (!isFile || ((await git.header(entry.oid))?.size ?? 0) > SMALL_BLOB) return undefined;
  const content = await git.blob(entry.oid);
  return content.includes(0) ? undefined : (content.toString("latin1").match(/[^\n]*\n|[^\n]+/g) ?? []);
}

/** Nothing if the two share a line between their first difference and their last. */
function countOneRun(old: string[] | undefined, current: string[] | undefined): LineCounts | undefined {
  if (!old || !current) return undefined;
  const shortest = Math.min(old.length, current.length);
  let [start, end] = [0, 0];
  while (start < shortest && old[start] === current[start]) start++;
  while (start + end < shortest && old.at(-1 - end) === current.at(-1 - end)) end++;
  const [deleted, added] = [old.slice(start, old.length - end), current.slice(start, current.length - end)];
  const gone = new Set(deleted);
  return added.some((line) => gone.has(line)) ? undefined : { additions: added.length, deletions: deleted.length };
}

export async function diffByGit(git: GitRepository, from: string, to: string): Promise<FileDiff[]> {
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
