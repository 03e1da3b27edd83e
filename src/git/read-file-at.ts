import { once } from "node:events";
import { buffer } from "node:stream/consumers";
import { UserError } from "../core/errors.ts";
import type { Oid } from "../core/ids.ts";
import { runGit } from "./run-git.ts";
import { spawnGit } from "./spawn-git.ts";

/** A file's bytes in a commit, or why there are none. */
export async function readFileAt(
  cwd: string,
  commit: Oid,
  path: string,
  maxBytes: number,
): Promise<Buffer | "missing" | "not-a-file" | "too-large"> {
  const [entry] = (await runGit(cwd, ["ls-tree", "--full-tree", commit, "--", path])).lines;
  if (entry === undefined) return "missing";
  const [, type, oid = ""] = entry.split(/\s/);
  if (type !== "blob") return "not-a-file";
  const lacking = new UserError(
    `This clone lacks the contents of ${path}, and this command never fetches. Run \`git show ${commit}:${path}\` once.`,
  );
  const size = await runGit(cwd, ["cat-file", "-s", oid], [128]);
  if (size.status !== 0) throw lacking;
  if (Number(size.lines[0]) > maxBytes) return "too-large";
  const git = spawnGit(cwd, ["cat-file", "blob", oid]);
  git.stderr.resume();
  const [[status], bytes] = await Promise.all([once(git, "close"), buffer(git.stdout)]);
  if (status !== 0) throw lacking;
  return bytes;
}
