import { UserError } from "../core/errors.ts";
import { runGit } from "./run-git.ts";

/** The top folder of the work tree around `cwd`. */
export async function repositoryRoot(cwd: string): Promise<string> {
  const { status, lines, stderr } = await runGit(cwd, ["rev-parse", "--show-toplevel"], [128]);
  if (status !== 0) throw new UserError(`Run this inside a clone with a work tree. git says: ${stderr.trim()}`);
  return lines.join("\n");
}
