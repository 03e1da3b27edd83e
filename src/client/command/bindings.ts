import { createHash } from "node:crypto";
import { existsSync, fstatSync, lstatSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, sep } from "node:path";
import { UserError } from "../../core/errors.ts";
import type { Digest } from "../../core/ids.ts";
import { isWithin, realPath } from "../../git/find-program.ts";
import { type CallerKey, keyedHash } from "../caller-key.ts";
import {
  type BytePath,
  hashFile,
  listFolder,
  MAX_ENTRIES,
  MAX_GIB,
  onDisk,
  readStart,
  toBytePath,
} from "../work-tree/disk.ts";
import type { WorkTree } from "../work-tree/read-work-tree.ts";
import type { GitSettings } from "./git-settings.ts";
import type { Named } from "./named-paths.ts";
import { steadyPath } from "./search-path.ts";

/** How ELF, Mach-O and Windows programs start. Nobody guesses one, and its maker may publish its hash. */
const COMPILED = ["\x7fELF", "\xcf\xfa\xed\xfe", "\xca\xfe\xba\xbe", "MZ\x90\0"];
const GIT_SETTINGS = "git's settings";
const DEVICES = /^\/(?:proc|sys|dev(?!\/shm\/))(?:\/|$)/;
/** They never hold still, and a command that names one mostly means another machine's, as in `scp app host:/tmp`. */
const SYSTEM_FOLDERS = `/ /Users /bin /etc /home /lib /lib64 /media /mnt /opt /root /run /sbin /srv /tmp /usr /usr/bin
  /usr/lib /usr/lib64 /usr/local /usr/local/bin /usr/sbin /usr/share /var /var/lib /var/log /var/tmp`.split(/\s+/);

/** The hashes of what a command names. One is plain only where it gives nothing away to the thread's readers. */
export class Bindings {
  readonly files = new Map<string, Digest>();
  readonly keyedFiles = new Map<string, Digest>();
  readonly unbound = new Set<string>();
  readonly #hashes = new Map<BytePath, Digest>();
  readonly #system: Set<BytePath>;
  readonly #root: BytePath;

  constructor(
    private readonly tree: WorkTree,
    private readonly key: CallerKey,
    /** What `--unbound` names. */
    private readonly leftOut: BytePath[],
  ) {
    this.#root = toBytePath(tree.root);
    this.#system = new Set([...SYSTEM_FOLDERS, homedir()].flatMap((path) => realPath(path) ?? []).map(toBytePath));
    this.#system.delete(this.#root);
  }

  /** Nothing leaves out what is `required`. */
  add(named: Named, required = false): void {
    try {
      const paths = named.paths.flatMap((path) => this.#open(toBytePath(realPath(path) ?? path), required));
      if (paths.length < named.paths.length) this.unbound.add(named.name);
      if (paths.length > 0) this.#bind(named, paths, required);
    } catch (error) {
      const why = error instanceof Unbindable ? error.message : (error as NodeJS.ErrnoException).code;
      if (!why) throw error;
      const name = JSON.stringify(named.name);
      const wayOut = required ? "" : ` To leave it out of the digest and tell the approver so, give --unbound ${name}.`;
      throw new UserError(`The command may name ${name}, which cannot be hashed (${why}).${wayOut}`, { cause: error });
    }
  }

  /** A pipe or a terminal cannot be read ahead of the program. */
  addInput(input: number): void {
    if (!fstatSync(input).isFile()) return;
    this.keyedFiles.set("standard input", keyedHash(this.key(), ["input"], hashFile(input, "sha256")));
  }

  addGitSettings({ text, plain }: GitSettings): void {
    if (plain) this.files.set(GIT_SETTINGS, createHash("sha256").update(text).digest("hex") as Digest);
    else this.keyedFiles.set(GIT_SETTINGS, keyedHash(this.key(), ["git"], text));
  }

  /** Where a real path is in the work tree, or null. */
  inTree(path: BytePath): BytePath | null {
    return isWithin(this.#root, path) ? path.slice(this.#root.length + 1).replaceAll(sep, "/") : null;
  }

  #open(path: BytePath, required: boolean): BytePath[] {
    if (!required && (this.#isLeftOut(path) || this.#system.has(path) || DEVICES.test(path))) return [];
    const stats = statSync(onDisk(path));
    if (stats.isFIFO()) throw new Unbindable("it is a pipe");
    return stats.isFile() || stats.isDirectory() ? [realBytePath(path)] : [];
  }

  #bind({ name, literal }: Named, paths: BytePath[], required: boolean): void {
    const first = paths[0] as BytePath;
    const stats = statSync(onDisk(first));
    if (literal && paths.length === 1 && stats.isFile()) {
      const start = readStart(first);
      if (this.#isPublic(first) || COMPILED.some((magic) => start.startsWith(magic))) {
        this.files.set(name, this.#hash(first));
        return;
      }
      // Some systems let `sudo` be run and not read.
      if (required && start === "" && stats.uid === 0 && stats.size > 0) {
        this.keyedFiles.set(name, keyedHash(this.key(), ["unreadable", name], `${stats.size} ${stats.mtimeMs}`));
        return;
      }
    }
    // The key's own file may be under one of them, so it is made before they are listed.
    if (paths.some((path) => this.inTree(path) === null)) this.key();
    const items = paths.flatMap((path) => listContents(path, (inner) => this.#skips(inner)));
    const hash = createHash("sha256");
    for (const item of items) hash.update(this.#describe(item), "latin1");
    const listing = hash.digest("hex") as Digest;
    if (literal && items.every(({ path }) => this.#isPublic(path))) this.files.set(name, listing);
    else this.keyedFiles.set(name, keyedHash(this.key(), ["path", name], listing));
  }

  #describe({ path, kind }: Item): string {
    const isOpened = (kind === "file" || kind === "executable") && !this.#holder(path);
    return `${this.inTree(path) ?? steadyPath(path)}\0${kind}\0${isOpened ? this.#hash(path) : ""}\0`;
  }

  #skips(path: BytePath): boolean {
    if (this.#system.has(path)) this.unbound.add(path);
    const isRepository = basename(path) === ".git" && this.#holder(dirname(path)) !== undefined;
    return isRepository || this.#system.has(path) || DEVICES.test(path) || this.#isLeftOut(path);
  }

  #isLeftOut(path: BytePath): boolean {
    return this.leftOut.some((folder) => isWithin(folder, path));
  }

  #isPublic(path: BytePath): boolean {
    return this.#holder(path) === "commit";
  }

  #holder(path: BytePath): "commit" | "submodule" | undefined {
    const inTree = this.inTree(path);
    return inTree === null ? undefined : this.tree.held.get(inTree);
  }

  #hash(path: BytePath): Digest {
    const hash = this.#hashes.get(path) ?? (hashFile(path, "sha256") as Digest);
    this.#hashes.set(path, hash);
    return hash;
  }
}

/** Its message is a clause that says why. */
class Unbindable extends Error {}

/** One thing on disk: its real path, and all that matters about it but a file's contents. */
export interface Item {
  path: BytePath;
  kind: "file" | "executable" | "folder" | "special" | `link to ${string}`;
}

function realBytePath(path: BytePath): BytePath {
  return realpathSync.native(onDisk(path), "latin1");
}

/** Everything under a real path, through links, in a fixed order. No file is opened, so too much is refused quickly. */
function listContents(top: BytePath, skip: (path: BytePath) => boolean): Item[] {
  const items: Item[] = [];
  const pending = new Set([top]);
  let bytes = 0;
  for (const path of pending) {
    const stats = lstatSync(onDisk(path));
    const inner: BytePath[] = [];
    if (stats.isSymbolicLink()) {
      items.push({ path, kind: `link to ${readlinkSync(onDisk(path), "latin1")}` });
      if (existsSync(onDisk(path))) inner.push(realBytePath(path));
    } else if (stats.isDirectory()) {
      items.push({ path, kind: "folder" });
      for (const name of [...listFolder(path).keys()].sort()) inner.push(join(path, name));
    } else if (stats.isFile()) {
      items.push({ path, kind: stats.mode & 0o100 ? "executable" : "file" });
      bytes += stats.size;
    } else items.push({ path, kind: "special" });
    for (const next of inner) if (!skip(next)) pending.add(next);
    if (pending.size > MAX_ENTRIES)
      throw new Unbindable(`it has more than ${MAX_ENTRIES.toLocaleString("en")} entries`);
    if (bytes > MAX_GIB * 2 ** 30) throw new Unbindable(`it is larger than ${MAX_GIB} GiB`);
  }
  return items;
}
