import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { isAbsolute, resolve } from "node:path";
import type { ClientAction } from "../core/client-action.ts";
import type { Digest } from "../core/ids.ts";
import { UserError } from "../core/user-error.ts";
import { resolveCommit } from "../git/resolve-commit.ts";
import { runGit } from "../git/run-git.ts";

export type CommandAction = Extract<ClientAction, { kind: "command" }>;

const NO_FILE = ["ENOENT", "ENOTDIR", "ENAMETOOLONG"];

/** A command as an action, and the work tree's changes that the action does not pin. */
export async function readCommand(
  cwd: string,
  argv: CommandAction["argv"],
  env: Record<string, string>,
): Promise<{ action: CommandAction; dirt: string[] }> {
  const inside = await runGit(cwd, ["rev-parse", "--is-inside-work-tree", "--show-prefix"], [128]);
  if (inside.lines[0] !== "true") throw new UserError("A command is tied to a commit. Run it inside a git work tree.");
  const prefix = inside.lines.slice(1).join("\n");
  const commit = await resolveCommit(cwd, "HEAD");
  const files = await hashFiles(cwd, argv);
  const action: CommandAction = { v: 1, kind: "command", argv, cwd: prefix.slice(0, -1) || ".", commit, env, files };
  return { action, dirt: await listDirt(cwd, Object.keys(files)) };
}

async function hashFiles(cwd: string, [program, ...args]: CommandAction["argv"]): Promise<Record<string, Digest>> {
  const values = args.flatMap((arg) => /^-[^=]*=(.+)/s.exec(arg)?.[1] ?? []);
  const hashes: [string, Digest][] = [];
  for (const name of new Set([...(/[/\\]/.test(program) ? [program] : []), ...args, ...values])) {
    // Not `resolve`, which would drop `link/..` where the program follows the link.
    const hash = await hashFile(isAbsolute(name) ? name : `${cwd}/${name}`);
    if (hash) hashes.push([name, hash]);
  }
  return Object.fromEntries(hashes);
}

async function hashFile(path: string): Promise<Digest | null> {
  try {
    if (!(await stat(path)).isFile()) return null;
    const hash = createHash("sha256");
    for await (const chunk of createReadStream(path)) hash.update(chunk);
    return hash.digest("hex") as Digest;
  } catch (error) {
    const { code = "", message } = error as NodeJS.ErrnoException;
    if (NO_FILE.includes(code)) return null;
    throw new UserError(`An argument may name a file that cannot be hashed: ${message}`);
  }
}

/** An untracked file that an argument names is left out, since its hash is in the action. */
async function listDirt(cwd: string, hashed: string[]): Promise<string[]> {
  const root = (await runGit(cwd, ["rev-parse", "--show-toplevel"])).lines.join("\n");
  const options = ["--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=none"];
  const entries = (await runGit(cwd, ["status", ...options])).lines.join("\n").split("\0").filter(Boolean);
  const pinned = new Set(hashed.map((name) => resolve(cwd, name)));
  return entries
    .filter((entry) => !(entry.startsWith("??") && pinned.has(resolve(root, entry.slice(3)))))
    .map((entry) => entry.slice(3));
}
