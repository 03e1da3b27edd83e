import { createHash } from "node:crypto";
import type { GitObject } from "../../../src/sandbox/git/cat-file.ts";
import { type Commit, parseCommit } from "../../../src/sandbox/git/commit.ts";
import { GitRepository, NO_COMMIT } from "../../../src/sandbox/git/git-repository.ts";
import type { GitOptions } from "../../../src/sandbox/git/run-git.ts";
import { parseTree, type TreeEntry } from "../../../src/sandbox/git/tree.ts";
import { writeFiles } from "../../../src/sandbox/git/write-files.ts";

/**
 * The sandbox's repository with no disk and no subprocess. It answers the four git commands that the sandbox's API runs,
 * for regular files of one line, where two different edits of a file always conflict.
 */
export class MemoryGit extends GitRepository {
  readonly #objects = new Map<string, GitObject>();
  /** Oldest first, so each comes after its parents. */
  readonly #commits = new Map<string, Commit>();

  constructor() {
    super("", undefined);
  }

  override writeObject(type: "blob" | "tree" | "commit", content: Buffer): string {
    const oid = createHash("sha1").update(`${type} ${content.length}\0`).update(content).digest("hex");
    this.#objects.set(oid, { oid, type, size: content.length, content });
    if (type === "commit") this.#commits.set(oid, parseCommit(oid, content));
    return oid;
  }

  override setRef(ref: string, oid: string): void {
    this.refs.set(ref, oid);
  }

  override deleteRef(ref: string): void {
    this.refs.delete(ref);
  }

  override async header(name: string): Promise<GitObject | undefined> {
    if (name !== "HEAD" && !/^[0-9a-f]{40}$/.test(name)) throw new Error(`The simulation cannot resolve ${name}`);
    return this.#objects.get(name === "HEAD" ? (this.branch("main") as string) : name);
  }

  override async commit(oid: string): Promise<Commit> {
    return this.commitNow(oid);
  }

  override async tree(oid: string): Promise<TreeEntry[]> {
    return parseTree(this.#content(oid));
  }

  override async blob(oid: string): Promise<Buffer> {
    return this.#content(oid);
  }

  override async run([command, ...rest]: string[], { input }: GitOptions = {}): ReturnType<GitRepository["run"]> {
    const [first = "", second = ""] = rest.filter((word) => !word.startsWith("-")).flatMap((word) => word.split("..."));
    const lines = (list: string[]) => ({ code: list.length > 0 ? 0 : 1, stdout: Buffer.from(list.join("\n")) });
    if (command === "merge-base") return lines(this.#mergeBases([first], [second]).slice(-1));
    if (command === "diff-tree") return { code: 0, stdout: Buffer.from(this.#diff(first, second)) };
    if (command === "merge-tree") {
      const files = this.#merge(first, second);
      if (!files) return lines([]);
      const contents = [...files].map(([path, oid]): [string, Buffer] => [path, this.#content(oid)]);
      return lines([await writeFiles(this, undefined, contents)]);
    }
    if (command !== "rev-list") throw new Error(`The simulation has no git ${command}`);
    if (input === undefined)
      return lines([
        ...this.#only([first], [second]).map((oid) => `<${oid}`),
        ...this.#only([second], [first]).map((oid) => `>${oid}`),
      ]);
    const [head = "", ...others] = String(input).replaceAll("^", "").trim().split("\n");
    return lines(this.#only([head], others));
  }

  commitNow(oid: string): Commit {
    const commit = this.#commits.get(oid);
    if (!commit) throw new Error(`There is no commit ${oid}`);
    return commit;
  }

  /** The blob at each path of a commit or a tree. */
  files(oid: string, prefix = ""): Map<string, string> {
    return new Map(
      parseTree(this.#content(this.#commits.get(oid)?.tree ?? oid)).flatMap(({ rawName, type, oid }) =>
        type === "tree" ? [...this.files(oid, `${prefix}${rawName}/`)] : [[prefix + rawName, oid] as const],
      ),
    );
  }

  #content(oid: string): Buffer {
    const object = this.#objects.get(oid);
    if (!object) throw new Error(`There is no object ${oid}`);
    return object.content;
  }

  #only(heads: string[], others: string[]): string[] {
    const reach = (from: string[]): Set<string> => {
      const reached = new Set(from);
      for (const oid of reached) for (const parent of this.commitNow(oid).parents) reached.add(parent);
      return reached;
    };
    const [wanted, unwanted] = [reach(heads), reach(others)];
    return [...this.#commits.keys()].filter((oid) => wanted.has(oid) && !unwanted.has(oid));
  }

  #mergeBases(ours: string[], theirs: string[]): string[] {
    const reached = this.#only(theirs, []);
    const common = this.#only(ours, []).filter((oid) => reached.includes(oid));
    return this.#only(
      common,
      common.flatMap((oid) => this.commitNow(oid).parents),
    );
  }

  /** Null on a conflict. Where there are several merge bases, a file has to merge alike from each. */
  #merge(ours: string, theirs: string): Map<string, string> | null {
    const bases = this.#mergeBases([ours], [theirs]).map((oid) => this.files(oid));
    const merged = this.files(ours);
    for (const [path, oid] of this.files(theirs)) {
      const own = merged.get(path);
      if (own === oid || bases.every((base) => base.get(path) === oid)) continue;
      if (!bases.every((base) => base.get(path) === own)) return null;
      merged.set(path, oid);
    }
    return merged;
  }

  #diff(from: string, to: string): string {
    const before = this.files(from);
    const changed = [...this.files(to)].filter(([path, oid]) => before.get(path) !== oid);
    const raw = changed.map(([path, oid]) =>
      before.has(path)
        ? `:100644 100644 ${before.get(path)} ${oid} M\0${path}\0`
        : `:000000 100644 ${NO_COMMIT} ${oid} A\0${path}\0`,
    );
    return [...raw, ...changed.map(([path]) => `1\t${Number(before.has(path))}\t${path}\0`)].join("");
  }
}
