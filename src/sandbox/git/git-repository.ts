import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { deflateSync, inflateSync } from "node:zlib";
import { LRUCache } from "lru-cache";
import { CatFile, type GitObject } from "./cat-file.ts";
import { type Commit, parseCommit, serializeCommit } from "./commit.ts";
import { parseTag, type Tag } from "./parse-tag.ts";
import { type GitOptions, runGit } from "./run-git.ts";
import { encodeName, parseTree, TREE_MODE, type TreeEntry } from "./tree.ts";

export const NO_COMMIT = "0".repeat(40);

const SMALL_FILE = 16_384;

export interface LooseObject {
  type: "blob" | "tree" | "commit";
  content: Buffer;
}

export function hashObject(type: string, content: Buffer): string {
  return createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex");
}

/**
 * A bare repository on disk. Starting git costs more than most answers do, so small loose objects, short histories and
 * plain diffs are read in this process. Git does the rest, and every merge.
 */
export class GitRepository {
  readonly dir: string;
  /** Branches and tags as the API sees them. A push shows here at the same moment as its pull requests move. */
  readonly refs = new Map<string, string>();
  /** One object for a repository and all its forks, since a push to one moves pull requests of another. */
  readonly network: { lock: Promise<unknown> };
  readonly #contents: CatFile;
  readonly #headers: CatFile;
  readonly #commits = new LRUCache<string, Commit>({ maxSize: 20_000, sizeCalculation: () => 1 });
  readonly #trees = new LRUCache<string, TreeEntry[]>({ maxSize: 1_000_000, sizeCalculation: (t) => t.length + 1 });
  readonly #small = new LRUCache<string, GitObject>({ maxSize: 1_000_000, sizeCalculation: ({ size }) => size + 200 });
  readonly #answers = new LRUCache<string, Promise<unknown>>({ maxSize: 10_000, sizeCalculation: () => 1 });

  /** For a repository that has no refs yet. */
  constructor(dir: string, parent?: GitRepository) {
    this.network = parent?.network ?? { lock: Promise.resolve() };
    this.dir = dir;
    this.#contents = new CatFile(dir, "--batch");
    this.#headers = new CatFile(dir, "--batch-check");
  }

  static async open(dir: string, parent?: GitRepository): Promise<GitRepository> {
    const git = new GitRepository(dir, parent);
    for (const [ref, oid] of await git.refsOnDisk()) git.refs.set(ref, oid);
    return git;
  }

  async refsOnDisk(): Promise<Map<string, string>> {
    const lines = await this.lines(["for-each-ref", "--format=%(objectname) %(refname)"]);
    return new Map(lines.map((line) => [line.slice(41), line.slice(0, 40)]));
  }

  run(args: string[], options: GitOptions = {}): Promise<{ code: number; stdout: Buffer }> {
    return runGit(args, { ...options, env: { GIT_DIR: this.dir, ...options.env } });
  }

  async lines(args: string[], options?: GitOptions): Promise<string[]> {
    return (await this.run(args, options)).stdout.toString().split("\n").filter(Boolean);
  }

  /** Caches an answer that depends only on the object ids in its key. */
  remember<T>(key: string, compute: () => Promise<T>): Promise<T> {
    const known = this.#answers.get(key);
    if (known) return known as Promise<T>;
    const answer = compute();
    this.#answers.set(key, answer);
    answer.catch(() => this.#answers.delete(key));
    return answer;
  }

  /** Runs `work` while nothing else moves a ref or a pull request of this repository or its forks. */
  exclusively<T>(work: () => Promise<T>): Promise<T> {
    const result = this.network.lock.then(work);
    this.network.lock = result.catch(() => {});
    return result;
  }

  branch(name: string): string | undefined {
    return this.refs.get(`refs/heads/${name}`);
  }

  async header(name: string): Promise<GitObject | undefined> {
    return this.#loose(name) ?? this.#headers.read(name);
  }

  /** The object that a ref, an id or a revision such as `main~2` names. */
  resolve(revision: string): Promise<GitObject | undefined> {
    const ref = ["", "refs/", "refs/tags/", "refs/heads/"].find((prefix) => this.refs.has(prefix + revision));
    if (ref !== undefined && !/^[0-9a-f]{40}$/.test(revision)) return this.header(this.refs.get(ref + revision) ?? "");
    // cat-file dies on reflog and relative-path syntax instead of answering "missing".
    return /@\{|:/.test(revision) ? Promise.resolve(undefined) : this.header(revision);
  }

  async resolveCommit(revision: string): Promise<Commit | undefined> {
    let object = await this.resolve(revision);
    if (object?.type === "tag") object = await this.header(`${object.oid}^{}`);
    return object?.type === "commit" ? this.commit(object.oid) : undefined;
  }

  async commit(oid: string): Promise<Commit> {
    const commit = this.#commits.get(oid) ?? parseCommit(oid, await this.content(oid, "commit"));
    this.#commits.set(oid, commit);
    return commit;
  }

  async tree(oid: string): Promise<TreeEntry[]> {
    const entries = this.#trees.get(oid) ?? parseTree(await this.content(oid, "tree"));
    this.#trees.set(oid, entries);
    return entries;
  }

  async tag(oid: string): Promise<Tag> {
    return parseTag(await this.content(oid, "tag"));
  }

  blob(oid: string): Promise<Buffer> {
    return this.content(oid, "blob");
  }

  async content(oid: string, type: string): Promise<Buffer> {
    const object = this.#loose(oid) ?? (await this.#contents.read(oid));
    if (object?.type !== type) throw new Error(`${this.dir} has no ${type} ${oid}`);
    return object.content;
  }

  async entryAt(tree: string, path: string): Promise<TreeEntry | undefined> {
    let entry: TreeEntry | undefined = { rawName: "", mode: TREE_MODE, type: "tree", oid: tree };
    for (const name of encodeName(path).split("/").filter(Boolean)) {
      if (entry?.type !== "tree") return undefined;
      const entries: TreeEntry[] = await this.tree(entry.oid);
      entry = entries.find((candidate) => candidate.rawName === name);
    }
    return entry;
  }

  writeObject(type: LooseObject["type"], content: Buffer): string {
    const oid = hashObject(type, content);
    this.#small.set(oid, { oid, type, size: content.length, content });
    if (existsSync(join(this.dir, loosePath(oid)))) return oid;
    this.#writeFile(loosePath(oid), deflateSync(Buffer.concat([Buffer.from(`${type} ${content.length}\0`), content])));
    return oid;
  }

  emptyTree(): string {
    return this.writeObject("tree", Buffer.alloc(0));
  }

  writeCommit(commit: Omit<Commit, "oid">): string {
    return this.writeObject("commit", serializeCommit(commit));
  }

  setRef(ref: string, oid: string): void {
    this.#writeFile(ref, `${oid}\n`);
    this.refs.set(ref, oid);
  }

  /** Only for a ref that git has deleted already, or that is loose: a packed one would stay on disk. */
  deleteRef(ref: string): void {
    const path = join(this.dir, ref);
    if (statSync(path, { throwIfNoEntry: false })?.isFile()) rmSync(path);
    this.refs.delete(ref);
  }

  setDefaultBranch(name: string): void {
    this.#writeFile("HEAD", `ref: refs/heads/${name}\n`);
  }

  async close(): Promise<void> {
    await this.network.lock;
    await Promise.all([this.#contents.close(), this.#headers.close()]);
  }

  #loose(oid: string): GitObject | undefined {
    if (this.#small.has(oid) || !/^[0-9a-f]{40}$/.test(oid)) return this.#small.get(oid);
    const path = join(this.dir, loosePath(oid));
    const file = statSync(path, { throwIfNoEntry: false });
    if (!file || file.size > SMALL_FILE) return undefined;
    const bytes = inflateSync(readFileSync(path));
    // A copy, which does not keep zlib's larger buffer alive.
    const content = Buffer.from(bytes.subarray(bytes.indexOf(0) + 1));
    const object = { oid, type: bytes.toString("latin1", 0, bytes.indexOf(" ")), size: content.length, content };
    this.#small.set(oid, object);
    return object;
  }

  #writeFile(path: string, content: Buffer | string): void {
    const temporary = join(this.dir, "sandbox.tmp");
    mkdirSync(dirname(join(this.dir, path)), { recursive: true });
    writeFileSync(temporary, content);
    renameSync(temporary, join(this.dir, path));
  }
}

function loosePath(oid: string): string {
  return `objects/${oid.slice(0, 2)}/${oid.slice(2)}`;
}
