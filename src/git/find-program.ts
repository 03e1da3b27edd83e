import { accessSync, constants, existsSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { delimiter, dirname, isAbsolute, join, sep } from "node:path";
import { UserError } from "../core/errors.ts";

const ENDINGS = process.platform === "win32" ? ["", ".com", ".exe"] : [""];

/** The folders of `PATH`, as the system reads it. */
export function searchFolders(env: NodeJS.ProcessEnv): string[] {
  return (env.PATH ?? "/usr/bin:/bin").split(delimiter).map((folder) => folder || ".");
}

/** Each program of this name in these folders, in their order. */
export function findPrograms(name: string, folders: string[]): string[] {
  return folders.flatMap((folder) => ENDINGS.map((ending) => `${folder}/${name}${ending}`)).filter(isProgram);
}

/** The first git on `PATH` that whoever writes to the work tree could not have put there. */
export function findGit(cwd: string): string {
  const git = findOutside("git", process.env, cwd);
  if (!git) throw new UserError(`Cannot run git in ${cwd}. Install git and put it on the PATH, outside the work tree.`);
  return git;
}

/** One that is to be trusted with a token or a key, so it is not from the current folder even where that is no clone. */
export function findOwnProgram(name: string, env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  // The home folder, and those above it, hold the user's own programs.
  const here = [cwd, process.cwd()].flatMap((folder) => realPath(folder) ?? []);
  const shunned = here.filter((folder) => folder !== dirname(folder) && !isWithin(folder, realPath(homedir()) ?? ""));
  return findOutside(name, env, cwd, shunned);
}

/** The first program of this name on `PATH` that is in no work tree in use, and in none of the folders `shunned`. */
export function findOutside(
  name: string,
  env: NodeJS.ProcessEnv,
  cwd: string,
  shunned: string[] = [],
): string | undefined {
  // A home folder that is a clone, around the one in use, holds the user's own programs.
  const roots = [cwd, process.cwd()].flatMap((folder) =>
    workTreesAround(folder).filter(
      (root, depth) => root !== dirname(root) && (depth === 0 || root !== realPath(homedir())),
    ),
  );
  const isOutside = (path: string): boolean =>
    ![...roots, ...shunned].some((root) => isWithin(root, realPath(path) ?? root));
  // A link in the work tree can lead anywhere, so no step of the way may be there.
  const staysOutside = (path: string): boolean =>
    isOutside(path) && (dirname(path) === path || staysOutside(dirname(path)));
  return findPrograms(name, searchFolders(env).filter(isAbsolute)).find(staysOutside);
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

/** The real paths of the work trees around a folder, innermost first. No setting of git's moves them. */
export function workTreesAround(folder: string): string[] {
  const roots: string[] = [];
  for (let at = realPath(folder); at !== null; at = dirname(at) === at ? null : dirname(at)) {
    if (existsSync(join(at, ".git"))) roots.push(at);
  }
  return roots;
}

/** Whether a real path is that folder or under it. */
export function isWithin(folder: string, path: string): boolean {
  return path === folder || path.startsWith(folder.endsWith(sep) ? folder : folder + sep);
}

/** Null if nothing can be reached there. */
export function realPath(path: string): string | null {
  return existsSync(path) ? realpathSync.native(path) : null;
}
