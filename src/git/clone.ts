import { existsSync, statSync } from "node:fs";
import { UserError } from "../core/errors.ts";
import { runGit } from "./run-git.ts";

export interface Clone {
  dir: string;
  /** It is neither shallow nor made with a filter, so a commit that it lacks is not in the history that it fetched. */
  whole: boolean;
}

/** The clone is shallow or partial, and what is needed lies outside it. The message says how to get that. */
export class Lacking extends UserError {}

/** The result, or `lacking`. */
export function orLacking<T>(work: Promise<T>): Promise<T | "lacking"> {
  return work.catch((error) => (error instanceof Lacking ? "lacking" : Promise.reject(error)));
}

export async function openClone(dir: string): Promise<Clone> {
  const isFolder = existsSync(dir) && statSync(dir).isDirectory();
  const shallow = isFolder ? await runGit(dir, ["rev-parse", "--is-shallow-repository"], [128]) : null;
  if (shallow?.status !== 0) throw new UserError(`${dir} is not a git repository. Give --git the folder of a clone.`);
  const filters = await runGit(dir, ["config", "--get-regexp", "^remote\\..*\\.partialclonefilter$"], [1]);
  return { dir, whole: shallow.lines[0] !== "true" && filters.lines.every((line) => /\bblob:/.test(line)) };
}

/** Throws unless `cwd` is in a repository from which a digest can be made. */
export async function requireRepository(cwd: string): Promise<void> {
  const { status, lines, stderr } = await runGit(cwd, ["rev-parse", "--show-object-format"], [128]);
  if (stderr.includes("not a git repository")) {
    throw new UserError(`${cwd} is not in a git repository. Run this inside a clone.`);
  }
  if (status !== 0) throw new UserError(`git cannot open this repository: ${stderr.trim()}`);
  if (lines[0] === "sha256") {
    throw new UserError(
      "This repository names its objects by SHA-256, and a digest is defined over SHA-1 ids. " +
        "Run this in a clone of the repository that is on GitHub.",
    );
  }
}

/** The top folder of the work tree around `cwd`. */
export async function repositoryRoot(cwd: string): Promise<string> {
  const { status, lines, stderr } = await runGit(cwd, ["rev-parse", "--show-toplevel"], [128]);
  if (status !== 0) throw new UserError(`Run this inside a clone with a work tree. git says: ${stderr.trim()}`);
  return lines.join("\n");
}
