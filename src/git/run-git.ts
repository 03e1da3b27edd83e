import { once } from "node:events";
import { text } from "node:stream/consumers";
import { UserError } from "../core/errors.ts";
import { type Seal, spawnGit } from "./spawn-git.ts";

export interface GitResult {
  status: number | null;
  lines: string[];
  stderr: string;
}

/** Runs git to its end. An exit status other than 0 is an error unless it is `expected`. */
export async function runGit(
  cwd: string,
  args: readonly string[],
  expected: number[] = [],
  seal?: Seal,
): Promise<GitResult> {
  const git = spawnGit(cwd, args, seal);
  const closed = once(git, "close").catch((cause: Error) => {
    throw new UserError(`Cannot run git in ${cwd}: ${cause.message}. Install git and put it on the PATH.`, { cause });
  });
  const [[status], stdout, stderr] = await Promise.all([closed, text(git.stdout), text(git.stderr)]);
  if (status !== 0 && !expected.includes(status)) throw new UserError(`git ${args[0]} failed: ${stderr.trim()}`);
  return { status, lines: stdout === "" ? [] : stdout.replace(/\n$/, "").split("\n"), stderr };
}
