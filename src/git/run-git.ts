import { type ChildProcessWithoutNullStreams, execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { devNull, tmpdir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { promisify } from "node:util";
import { UserError } from "../core/errors.ts";
import { findGit } from "./find-program.ts";

export interface GitResult {
  status: number | null;
  lines: string[];
  stderr: string;
}

/** Runs git to its end. An exit status other than 0 is an error unless it is `expected`. */
export async function runGit(cwd: string, args: string[], expected: number[] = [], seal?: Seal): Promise<GitResult> {
  const git = spawnGit(cwd, args, seal);
  const closed = once(git, "close").catch((cause: Error) => {
    throw new UserError(`Cannot run git in ${cwd}: ${cause.message}. Install git and put it on the PATH.`, { cause });
  });
  const [[status], stdout, stderr] = await Promise.all([closed, text(git.stdout), text(git.stderr)]);
  if (status !== 0 && !expected.includes(status)) throw new UserError(`git ${args[0]} failed: ${stderr.trim()}`);
  return { status, lines: stdout === "" ? [] : stdout.replace(/\n$/, "").split("\n"), stderr };
}

/** What says where the repository is and whether to trust it. None changes what an object means, or is a credential. */
const KEPT =
  /^(HOME|USERPROFILE|SYSTEMROOT|XDG_CONFIG_HOME|SUDO_UID|GIT_(DIR|COMMON_DIR|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|CEILING_DIRECTORIES|DISCOVERY_ACROSS_FILESYSTEM|CONFIG_\w+))$/i;

const SETTINGS = [
  "core.useReplaceRefs=false",
  "core.commitGraph=false",
  "core.warnAmbiguousRefs=true",
  "core.fsmonitor=",
  `core.hooksPath=${devNull}`,
];

/** Takes the place of the caller's variables, and of the user's and the system's settings. */
export interface Seal {
  GIT_DIR: string;
  GIT_WORK_TREE?: string;
  GIT_OBJECT_DIRECTORY?: string;
}

/** Starts git so that it sees objects and history as they are stored, starts nothing, and cannot reach the network. */
export function spawnGit(cwd: string, args: readonly string[], seal?: Seal): ChildProcessWithoutNullStreams {
  const inherited = Object.fromEntries(Object.entries(process.env).filter(([name]) => KEPT.test(name)));
  return spawn(findGit(cwd), [...SETTINGS.flatMap((setting) => ["-c", setting]), ...args], {
    cwd,
    env: {
      ...(seal ? { ...seal, GIT_CONFIG_NOSYSTEM: "1", GIT_ATTR_NOSYSTEM: "1" } : inherited),
      // For a git that is a script.
      PATH: "/usr/bin:/bin",
      LC_ALL: "C",
      GIT_NO_REPLACE_OBJECTS: "1",
      GIT_GRAFT_FILE: "",
      GIT_NO_LAZY_FETCH: "1",
      // Older versions ignore GIT_NO_LAZY_FETCH. An empty list leaves them no transport.
      GIT_ALLOW_PROTOCOL: "",
    },
  });
}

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
