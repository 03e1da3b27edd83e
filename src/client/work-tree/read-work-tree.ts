import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { diffTree } from "../../changes/diff-trees.ts";
import type { Entry } from "../../core/action/pull-request-action.ts";
import { DIRECTORY, objectId } from "../../core/action/tree.ts";
import { UserError } from "../../core/errors.ts";
import { Oid } from "../../core/ids.ts";
import { Lacking } from "../../git/clone.ts";
import { workTreesAround } from "../../git/find-program.ts";
import { ObjectReader } from "../../git/object-reader.ts";
import { runGit } from "../../git/run-git.ts";
import { CommittedRules, isCheckoutOf } from "./committed-rules.ts";
import { type BytePath, hashFile, listFolder, onDisk, toBytePath, toText } from "./disk.ts";

/**
 * How the disk stands to a commit. Every file is hashed and compared with the commit's trees, which are
 * checked by their own hashes, so nothing in `.git` can hide a change. Paths are relative to `root`.
 */
export interface WorkTree {
  root: string;
  commit: Oid;
  head: Oid;
  /** What `head` has otherwise than the commit, whatever is on disk. */
  committed: BytePath[];
  /** The files that are as the commit has them, and its folders. A submodule's may be closed to the thread's readers. */
  held: Map<BytePath, "commit" | "submodule">;
  /** What the commit has, and the disk has otherwise or lacks. */
  changed: BytePath[];
  /** Files that the commit neither has nor ignores. */
  untracked: BytePath[];
  /** What a sparse checkout leaves out, and submodules that are not checked out. */
  absent: BytePath[];
}

const RULES = /(?:^|\/)\.git(?:ignore|attributes)$/;
const MAX_RULES_BYTES = 8 * 1024 * 1024;

/** The comparison of one repository: the work tree's own, or a submodule's. */
interface Pass {
  result: WorkTree;
  /** Where it is on disk, and where under `result.root`. Each is empty or ends with a slash, as every folder here. */
  top: BytePath;
  prefix: BytePath;
  sparse: boolean;
  trees: ObjectReader;
  rules: CommittedRules;
  extra: BytePath[];
  unequal: [BytePath, Oid][];
}

export async function readWorkTree(
  cwd: string,
  findCommit: (root: string, head: Oid) => Oid | Promise<Oid> = (_, head) => head,
): Promise<WorkTree> {
  const [root] = workTreesAround(cwd);
  if (!root) throw new UserError("A command is tied to a commit. Run it inside a git work tree.");
  const { lines, stderr } = await askClone(root, ["rev-parse", "--verify", "HEAD"], [128]);
  const head = Oid.safeParse(lines[0]).data;
  if (!head) {
    throw new UserError(`HEAD in ${root} names no commit that GitHub could have. Commit and push. ${stderr}`.trim());
  }
  const commit = await findCommit(root, head);
  const held: WorkTree["held"] = new Map([["", "commit"]]);
  const result: WorkTree = { root, commit, head, held, committed: [], changed: [], untracked: [], absent: [] };
  await compareRepository(result, "", commit);
  return result;
}

/** Only for what is checked afterwards, or shown to the approver. */
export function askClone(folder: string, args: string[], expected: number[] = []): ReturnType<typeof runGit> {
  return runGit(folder, args, expected, { GIT_DIR: join(folder, ".git") });
}

async function compareRepository(result: WorkTree, prefix: BytePath, commit: Oid): Promise<void> {
  const folder = join(result.root, toText(prefix));
  const [objects, sparse] = await Promise.all([
    askClone(folder, ["rev-parse", "--git-path", "objects"]),
    askClone(folder, ["config", "--bool", "core.sparseCheckout"], [1]),
  ]);
  const rules = new CommittedRules(folder);
  const objectFolder = resolve(folder, objects.lines.join("\n"));
  const trees = new ObjectReader(folder, { ...rules.seal, GIT_OBJECT_DIRECTORY: objectFolder });
  const top = `${toBytePath(result.root)}/${prefix}`;
  const pass: Pass = { result, top, prefix, sparse: sparse.lines[0] === "true", trees, rules, extra: [], unequal: [] };
  try {
    const { tree } = await trees.commit(commit);
    if (prefix === "" && result.head !== commit) {
      const objects = { trees: { load: (ids: Iterable<Oid>) => trees.trees([...new Set(ids)]) } };
      const { changes } = await diffTree(objects, tree, (await trees.commit(result.head)).tree);
      result.committed = changes.map(({ key }) => key);
    }
    await compareFolder(pass, "", tree);
    const attributes = await rules.attributes(pass.unequal.map(([path]) => path));
    for (const [index, [path, oid]] of pass.unequal.entries()) {
      const given = attributes[index];
      record(pass, path, given !== undefined && isCheckoutOf(oid, top + path, given));
    }
    await findUntracked(pass, pass.extra);
  } finally {
    await trees.close();
    rules.close();
  }
}

async function compareFolder(pass: Pass, folder: BytePath, oid: Oid): Promise<void> {
  const { result, top, prefix } = pass;
  const tree = await pass.trees.tree(oid);
  const found = listFolder(top + folder);
  if (folder === "") found.delete(".git");
  for (const [name, item] of found) {
    if (!tree.has(name)) pass.extra.push(folder + name + (item.isDirectory() ? "/" : ""));
  }
  for (const [name, entry] of tree) {
    const [path, item] = [folder + name, found.get(name)];
    if (RULES.test(path) && entry.mode.startsWith("100")) await readRules(pass, path, entry.oid, item?.isFile());
    if (!item) (pass.sparse ? result.absent : result.changed).push(prefix + path);
    else if (entry.mode === "120000") {
      const same = item.isSymbolicLink() && objectId("blob", readlinkSync(onDisk(top + path), "buffer")) === entry.oid;
      record(pass, path, same);
    } else if (entry.mode.startsWith("100")) compareFile(pass, path, entry);
    else if (!item.isDirectory()) record(pass, path, false);
    else if (entry.mode === DIRECTORY) {
      record(pass, path, true);
      await compareFolder(pass, `${path}/`, entry.oid);
    } else await compareSubmodule(pass, path, entry.oid);
  }
}

/** The commit's text counts, also where the disk has another. If the clone lacks it, more files count as dirty. */
async function readRules(pass: Pass, path: BytePath, oid: Oid, isFile = false): Promise<void> {
  const written = isFile ? readFileSync(onDisk(pass.top + path)) : Buffer.alloc(0);
  const unconverted = Buffer.from(written.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
  const committed =
    [written, unconverted].find((bytes) => objectId("blob", bytes) === oid) ??
    (await pass.trees.blob(oid, MAX_RULES_BYTES).catch((error: unknown) => {
      if (!(error instanceof Lacking)) throw error;
    }));
  if (committed) pass.rules.add(path, committed);
}

function compareFile(pass: Pass, path: BytePath, { mode, oid }: Entry): void {
  const file = pass.top + path;
  const stats = lstatSync(onDisk(file));
  const sameMode = process.platform === "win32" || Boolean(stats.mode & 0o100) === (mode === "100755");
  if (!stats.isFile() || !sameMode) {
    record(pass, path, false);
    return;
  }
  if (hashFile(file, "sha1", `blob ${stats.size}\0`) === oid) record(pass, path, true);
  else pass.unequal.push([path, oid]);
}

async function compareSubmodule(pass: Pass, path: BytePath, commit: Oid): Promise<void> {
  const isEmpty = listFolder(pass.top + path).size === 0;
  const isClone = existsSync(onDisk(`${pass.top}${path}/.git`));
  record(pass, path, isEmpty || isClone);
  if (isEmpty) pass.result.absent.push(pass.prefix + path);
  else if (isClone) await compareRepository(pass.result, `${pass.prefix}${path}/`, commit);
}

/** Goes down one level at a time, so that an ignored folder is never opened. */
async function findUntracked(pass: Pass, paths: BytePath[]): Promise<void> {
  const inner: BytePath[] = [];
  for (const path of await pass.rules.notIgnored(paths)) {
    if (!path.endsWith("/")) pass.result.untracked.push(pass.prefix + path);
    else
      for (const [name, item] of listFolder(pass.top + path)) inner.push(path + name + (item.isDirectory() ? "/" : ""));
  }
  if (inner.length > 0) await findUntracked(pass, inner);
}

function record({ result, prefix }: Pass, path: BytePath, same: boolean): void {
  if (same) result.held.set(prefix + path, prefix === "" ? "commit" : "submodule");
  else result.changed.push(prefix + path);
}
