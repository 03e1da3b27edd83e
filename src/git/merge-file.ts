import { execFile } from "node:child_process";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

/** Git's own three-way merge of one file's text. Null if it conflicts or is binary. */
export async function mergeFile(base: Buffer, ours: Buffer, theirs: Buffer): Promise<Buffer | null> {
  const cwd = await mkdtemp(join(tmpdir(), "countersign-merge-"));
  try {
    const files = Object.entries({ ours, base, theirs });
    await Promise.all(files.map(([name, bytes]) => writeFile(join(cwd, name), bytes)));
    const { stdout } = await promisify(execFile)("git", ["merge-file", "-p", ...files.map(([name]) => name)], {
      cwd,
      env: { PATH: process.env.PATH, GIT_CONFIG_NOSYSTEM: "1", GIT_CONFIG_GLOBAL: devNull, GIT_DIR: devNull },
      encoding: "buffer",
      maxBuffer: Number.POSITIVE_INFINITY,
      timeout: 30_000,
    });
    return stdout;
  } catch (error) {
    // Git exits with the number of conflicts, and with 255 for a binary file.
    const { code } = error as { code?: unknown };
    if (typeof code === "number" && code !== 128 && code !== 129) return null;
    throw error;
  } finally {
    await rm(cwd, { recursive: true, force: true });
  }
}
