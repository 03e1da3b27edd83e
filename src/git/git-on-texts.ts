import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";
import { findGit } from "./find-program.ts";

/** Runs git, with no settings and no repository, on these texts as files. It throws only if git itself fails. */
async function gitOnTexts(args: string[], texts: Buffer[]): Promise<{ code: number; stdout: Buffer }> {
  const cwd = await mkdtemp(join(tmpdir(), "countersign-merge-"));
  try {
    await Promise.all(texts.map((bytes, index) => writeFile(join(cwd, `${index}`), bytes)));
    const { stdout } = await promisify(execFile)(findGit(process.cwd()), [...args, ...Object.keys(texts)], {
      cwd,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, GIT_DIR: devNull },
      encoding: "buffer",
      maxBuffer: Number.POSITIVE_INFINITY,
      timeout: 30_000,
    });
    return { code: 0, stdout };
  } catch (error) {
    const { code, stdout } = error as { code?: unknown; stdout: Buffer };
    if (typeof code === "number" && code !== 128 && code !== 129) return { code, stdout };
    throw error;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}

/** Git's own three-way merge of one file's text. Null if it conflicts or is binary. */
export async function mergeFile(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | null> {
  // Git exits with the number of conflicts, and with 255 for a binary file.
  const { code, stdout } = await gitOnTexts(["merge-file", "-p"], [ours, base, theirs]);
  return code === 0 ? stdout : null;
}

/** The diff that `git rebase` hashes: the default algorithm, three lines of context and no heuristic. */
const DIFF = ["diff", "--no-index", "--text", "--unified=3", "--no-indent-heuristic"];

/** What a patch id takes from one file's edit: its hunks, without line numbers, white space or line breaks. */
export async function patchText(before: Buffer, after: Buffer): Promise<string> {
  const lines = (await gitOnTexts(DIFF, [before, after])).stdout.toString("latin1").split("\n");
  return lines
    .slice(lines.findIndex((line) => line.startsWith("@@")))
    .filter((line) => /^[-+ ]/.test(line))
    .join("")
    .replace(/[ \t\r]/g, "");
}
