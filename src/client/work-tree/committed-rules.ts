import { once } from "node:events";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, text } from "node:stream/consumers";
import { objectId } from "../../core/action/tree.ts";
import { UserError } from "../../core/errors.ts";
import type { Oid } from "../../core/ids.ts";
import { type Seal, spawnGit } from "../../git/run-git.ts";
import { type BytePath, hashFile, onDisk, toBytePath } from "./disk.ts";

export type Attributes = Record<(typeof ATTRIBUTES)[number], string>;

const ATTRIBUTES = ["text", "eol", "ident", "filter"] as const;

/**
 * An empty repository, with no settings and no index, whose work tree is given only the commit's `.gitignore` and
 * `.gitattributes` files. What git says there, it says by the commit alone.
 */
export class CommittedRules {
  readonly #folder = mkdtempSync(join(tmpdir(), "countersign-rules-"));
  readonly #tree = join(this.#folder, "tree");
  readonly seal: Seal = { GIT_DIR: join(this.#folder, "git") };

  constructor(readonly cwd: string) {
    for (const name of ["tree", "git/refs", "git/objects"]) mkdirSync(join(this.#folder, name), { recursive: true });
    writeFileSync(join(this.seal.GIT_DIR, "HEAD"), "ref: refs/heads/main\n");
  }

  add(path: BytePath, bytes: Buffer): void {
    this.#makeFolder(path.slice(0, path.lastIndexOf("/") + 1));
    writeFileSync(onDisk(`${toBytePath(this.#tree)}/${path}`), bytes);
  }

  /** Those of the paths that are not ignored. A folder's ends with a slash. */
  async notIgnored(paths: BytePath[]): Promise<BytePath[]> {
    // Asked about `build/`, git would take `build/*` to match it.
    for (const path of paths) if (path.endsWith("/")) this.#makeFolder(path);
    const asked = (path: BytePath): string => `./${path.replace(/\/$/, "")}`;
    const ignored = new Set(await this.#ask(["check-ignore", "--no-index"], paths.map(asked)));
    return paths.filter((path) => !ignored.has(asked(path)));
  }

  async attributes(paths: BytePath[]): Promise<Attributes[]> {
    const fields = await this.#ask(["check-attr", ...ATTRIBUTES], paths);
    const value = (file: number, attribute: number) => fields[(file * ATTRIBUTES.length + attribute) * 3 + 2];
    return paths.map(
      (_, file) => Object.fromEntries(ATTRIBUTES.map((name, at) => [name, value(file, at)])) as Attributes,
    );
  }

  close(): void {
    rmSync(this.#folder, { recursive: true, force: true });
  }

  #makeFolder(path: BytePath): void {
    mkdirSync(onDisk(`${toBytePath(this.#tree)}/${path}`), { recursive: true });
  }

  async #ask(args: string[], paths: BytePath[]): Promise<BytePath[]> {
    if (paths.length === 0) return [];
    const seal = { ...this.seal, GIT_WORK_TREE: this.#tree };
    const git = spawnGit(this.cwd, ["-C", this.#tree, ...args, "-z", "--stdin"], seal);
    // If git has died, its status says so.
    git.stdin.on("error", () => {}).end(onDisk(`${paths.join("\0")}\0`));
    const [[status], stdout, stderr] = await Promise.all([once(git, "close"), buffer(git.stdout), text(git.stderr)]);
    if (status !== 0 && status !== 1) throw new UserError(`git ${args[0]} failed: ${stderr.trim()}`);
    return stdout.toString("latin1").split("\0");
  }
}

const MAX_TEXT_BYTES = 256 * 1024 * 1024;

/** Whether a file that is not the blob is what a checkout makes of it, under the commit's own attributes. */
export function isCheckoutOf(oid: Oid, path: BytePath, { text, eol, ident, filter }: Attributes): boolean {
  const { size } = statSync(onDisk(path));
  const isBlob = (content: string): boolean => objectId("blob", Buffer.from(content, "latin1")) === oid;
  if (filter === "lfs") {
    return isBlob(`version https://git-lfs.github.com/spec/v1\noid sha256:${hashFile(path, "sha256")}\nsize ${size}\n`);
  }
  const crlf = text !== "unset" && (eol === "crlf" || (eol !== "lf" && process.platform === "win32"));
  if ((!crlf && ident !== "set") || size > MAX_TEXT_BYTES) return false;
  const written = readFileSync(onDisk(path), "latin1");
  const content = ident === "set" ? written.replaceAll(`$Id: ${oid} $`, () => "$Id$") : written;
  // A checkout converts every line. One line that ends otherwise can change what a script does.
  return isBlob(content) || (crlf && !/(?<!\r)\n/.test(content) && isBlob(content.replaceAll("\r\n", "\n")));
}
