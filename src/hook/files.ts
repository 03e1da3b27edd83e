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
import { realPath, workTreesAround } from "../git/find-program.ts";

const MAX_LINKS = 40;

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

/** What a name may stand for. Some tools drop `..` before they follow links, and the system does so after. */
export function spellings(folder: string, name: string): string[] {
  const path = from(folder, name.replace(/^~(?=\/|$)/, homedir));
  return [...new Set([resolve(path), landing(resolve(path)), ...(path.includes("..") ? [landing(path)] : [])])];
}

/**
 * A file's names for the policy: from the root of each work tree around it, so that neither the agent's own folder nor
 * a `git init` hides it. It is also named in full if it is not in a work tree around `cwd`.
 */
export function namesForPolicy(cwd: string, name: string): string[] {
  const own = workTreesAround(cwd);
  const names = spellings(cwd, name).flatMap((path) => {
    const found: string[] = [];
    let isOwn = false;
    for (let folder = path; dirname(folder) !== folder; ) {
      folder = dirname(folder);
      if (realPath(join(folder, ".git")) === null) continue;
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
