import { existsSync, statSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { runGit } from "./run-git.ts";

export interface Clone {
  dir: string;
  /** It is neither shallow nor made with a filter, so a commit that it lacks is not in the history that it fetched. */
  whole: boolean;
}

export async function openClone(dir: string): Promise<Clone> {
  const isFolder = existsSync(dir) && statSync(dir).isDirectory();
  const shallow = isFolder ? await runGit(dir, ["rev-parse", "--is-shallow-repository"], [128]) : null;
  if (shallow?.status !== 0) throw new UserError(`${dir} is not a git repository. Give --git the folder of a clone.`);
  const filters = await runGit(dir, ["config", "--get-regexp", "^remote\\..*\\.partialclonefilter$"], [1]);
  return { dir, whole: shallow.lines[0] !== "true" && filters.lines.every((line) => /\bblob:/.test(line)) };
}
