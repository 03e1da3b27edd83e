import { existsSync, lstatSync, readFileSync, readlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Entry } from "../../core/action/pull-request-action.ts";
import { DIRECTORY, objectId } from "../../core/action/tree.ts";
import { UserError } from "../../core/errors.ts";
import { Oid } from "../../core/ids.ts";
import { workTreesAround } from "../../git/find-program.ts";
import { ObjectReader } from "../../git/object-reader.ts";
import { runGit } from "../../git/run-git.ts";
import { CommittedRules, isCheckoutOf } from "./committed-rules.ts";
import { type BytePath, hashFile, listFolder, onDisk, toBytePath, toText } from "./disk.ts";

/**
 * How the disk stands to the commit at `HEAD`. Every file is hashed and compared with the commit's trees, which are
 * checked by their own hashes, so nothing in `.git` can hide a change. Paths are relative to `root`.
 */
export interface WorkTree {
  root: string;
  commit: Oid;
  /** The files that are as the commit has them, and its folders. A submodule's may be closed to the thread's readers. */
  held: Map<BytePath, "commit" | "submodule">;
  /** What the commit has, and the disk has otherwise or lacks. */
  changed: BytePath[];
  /** Files that the commit neither has nor ignores. */
  untracked: BytePath[];
  /** What a sparse checkout leaves out, and submodules that are not checked out. */
  absent: BytePath[];
}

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

export async function readWorkTree(cwd: string): Promise<WorkTree> {
  const [root] = workTreesAround(cwd);
  if (!root) throw new UserError("A command is tied to a commit. Run it inside a git work tree.");
  const { lines, stderr } = await askClone(root, ["rev-parse", "--verify", "HEAD"], [128]);
  const commit = Oid.safeParse(lines[0]).data;
  if (!commit) {
    throw new UserError(`HEAD in ${root} names no commit that GitHub could have. Commit and push. ${stderr}`.trim());
  }
  const result: WorkTree = { root, commit, held: new Map([["", "commit"]]), changed: [], untracked: [], absent: [] };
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
    await compareFolder(pass, "", (await trees.commit(commit)).tree);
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

function compareFile(pass: Pass, path: BytePath, { mode, oid }: Entry): void {
  const file = pass.top + path;
  const stats = lstatSync(onDisk(file));
  const sameMode = process.platform === "win32" || Boolean(stats.mode & 0o100) === (mode === "100755");
  if (!stats.isFile() || !sameMode) {
    record(pass, path, false);
    return;
  }
  if (/(?:^|\/)\.git(?:ignore|attributes)$/.test(path)) {
    const written = readFileSync(onDisk(file));
    const unconverted = Buffer.from(written.toString("latin1").replaceAll("\r\n", "\n"), "latin1");
    const committed = [written, unconverted].find((bytes) => objectId("blob", bytes) === oid);
    if (committed) pass.rules.add(path, committed);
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
