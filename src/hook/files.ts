import {
  closeSync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  readSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { UserError } from "../core/errors.ts";
import { realPath, workTreesAround } from "../git/find-program.ts";

const MAX_LINKS = 40;
/** No system opens a longer path. */
export const MAX_PATH = 4096;

/** Where a write to an absolute path lands, also if the file or a link's target is not there yet. */
export function landing(path: string, links = 0): string {
  const real = realPath(path);
  if (real !== null || dirname(path) === path) return real ?? path;
  const last = join(landing(dirname(path), links), basename(path));
  if (links >= MAX_LINKS || !isLink(last)) return realPath(last) ?? last;
  return landing(from(dirname(last), readlinkSync(last)), links + 1);
}

function isLink(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() ?? false;
  } catch {
    return false;
  }
}

/** Unlike `resolve`, it leaves `..` for the system, which reads it after following links. */
function from(folder: string, name: string): string {
  return isAbsolute(name) ? name : `${folder}/${name}`;
}

function withHome(name: string): string {
  return name.replace(/^~(?=\/|$)/, homedir);
}

/** What a name may stand for. Some tools drop `..` before they follow links, and the system does so after. */
export function spellings(folder: string, name: string): string[] {
  const path = from(folder, withHome(name));
  return [...new Set([resolve(path), landing(resolve(path)), ...(path.includes("..") ? [landing(path)] : [])])];
}

/**
 * What a name may stand for to an agent's own tool. Claude Code trims it. Gemini CLI drops NULs and a leading `@`, reads
 * `%2E` as an address does, and takes `~` for a folder's name.
 */
export function toolSpellings(folder: string, name: string): string[] {
  // A tool may first shorten it to one that can be opened.
  if (name.length > MAX_PATH) throw new UserError(`A path has more than ${MAX_PATH} characters. Give a shorter one.`);
  const bare = name.replaceAll("\0", "");
  const names = [bare, bare.trim(), bare.replace(/^@[/\\]*|^file:\/\//, "")];
  const read = new Set(names.flatMap((one) => [from(folder, one), from(folder, withHome(one))]));
  const paths = new Set([...read].flatMap((path) => spellings(folder, path)));
  for (const path of paths) for (const one of decoded(path)) paths.add(one);
  return [...paths];
}

function decoded(path: string): string[] {
  try {
    return path.includes("%") ? spellings("/", decodeURIComponent(path)) : [];
  } catch {
    return [];
  }
}

/** Where a command runs. An approval is bound to that folder, so the agent must not be able to mean another. */
export function workingFolder(cwd: string, name: string): string {
  const [folder = cwd, other] = new Set([resolve(cwd, name), ...spellings(cwd, name)].map((path) => landing(path)));
  if (other)
    throw new UserError(`The folder ${JSON.stringify(name)} could be ${folder} or ${other}. Give its whole path.`);
  return folder;
}

/**
 * A file's names for the policy: from the root of each work tree around it, so that neither the agent's own folder nor
 * a `git init` hides it. It is also named in full if it is not in a work tree around `cwd`. Where `cwd` is in none, that
 * stands for the root.
 */
export function namesForPolicy(cwd: string, name: string): string[] {
  const own = workTreesAround(cwd);
  const names = toolSpellings(cwd, name).flatMap((path) => {
    const found: string[] = [];
    let isOwn = false;
    for (let folder = path; dirname(folder) !== folder; ) {
      folder = dirname(folder);
      if (realPath(join(folder, ".git")) === null && (own.length > 0 || folder !== cwd)) continue;
      found.push(relative(folder, path).replaceAll(sep, "/"));
      isOwn ||= own.includes(landing(folder));
    }
    return isOwn ? found : [...found, path];
  });
  return [...new Set(names)].sort();
}

/** The end of a regular file, or nothing if it cannot be read. */
export function tailOf(path: string, bytes: number): string {
  try {
    const stats = statSync(path);
    if (!stats.isFile()) return "";
    const [file, buffer] = [openSync(path, "r"), Buffer.allocUnsafe(Math.min(bytes, stats.size))];
    const length = readSync(file, buffer, 0, buffer.length, stats.size - buffer.length);
    closeSync(file);
    return buffer.toString("utf8", 0, length);
  } catch {
    return "";
  }
}

/** A reader sees the old text or the new, never a part. */
export function replaceFile(path: string, content: string | Buffer, mode = 0o600): void {
  mkdirSync(dirname(path), { recursive: true });
  const draft = `${path}.${process.pid}.tmp`;
  try {
    writeFileSync(draft, content, { mode, flush: true });
    renameSync(draft, path);
  } finally {
    rmSync(draft, { force: true });
  }
}
