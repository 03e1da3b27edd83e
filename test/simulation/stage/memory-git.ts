import { createHash } from "node:crypto";
import type { GitObject } from "../../../src/sandbox/git/cat-file.ts";
import { type Commit, parseCommit } from "../../../src/sandbox/git/commit.ts";
import { GitRepository, NO_COMMIT } from "../../../src/sandbox/git/git-repository.ts";
import type { GitOptions } from "../../../src/sandbox/git/run-git.ts";
import { parseTree, type TreeEntry } from "../../../src/sandbox/git/tree.ts";
import { writeFiles } from "../../../src/sandbox/git/write-files.ts";

type Files = ReadonlyMap<string, string>;

const CONFLICT = Symbol("conflict");

/**
 * The sandbox's repository with no disk and no subprocess. It answers the four git commands that the sandbox's API runs,
 * for regular files whose edits add no line and touch no neighbouring lines.
 */
export class MemoryGit extends GitRepository {
  readonly #objects: Map<string, GitObject>;
  /** Oldest first, so each comes after its parents. */
  readonly #commits: Map<string, Commit>;
  readonly #files = new Map<string, Files>();

  /** A fork shares its parent's objects. */
  constructor(parent?: MemoryGit) {
    super("", parent);
    this.#objects = parent ? parent.#objects : new Map();
    this.#commits = parent ? parent.#commits : new Map();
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
      return lines(files ? [await this.writeTree(files)] : []);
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

  /** The text at each path of a commit or a tree. */
  files(oid: string): Files {
    const files: Files =
      this.#files.get(oid) ??
      new Map(
        parseTree(this.#content(this.#commits.get(oid)?.tree ?? oid)).flatMap(({ rawName, type, oid }) =>
          type === "tree"
            ? [...this.files(oid)].map(([path, text]) => [`${rawName}/${path}`, text] as const)
            : [[rawName, this.#content(oid).toString()] as const],
        ),
      );
    this.#files.set(oid, files);
    return files;
  }

  writeTree(files: Files): Promise<string> {
    return writeFiles(this, undefined, [...files]);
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
  #merge(ours: string, theirs: string): Files | null {
    const bases = this.#mergeBases([ours], [theirs]).map((oid) => this.files(oid));
    const [left, right] = [this.files(ours), this.files(theirs)];
    const merged = new Map<string, string>();
    for (const path of new Set([...left.keys(), ...right.keys()])) {
      const [text, ...others] = new Set(
        bases.map((base) => mergeFile(base.get(path), left.get(path), right.get(path))),
      );
      if (text === CONFLICT || others.length > 0) return null;
      if (text !== undefined) merged.set(path, text);
    }
    return merged;
  }

  #diff(from: string, to: string): string {
    const [before, after] = [this.files(from), this.files(to)];
    const paths = [...new Set([...before.keys(), ...after.keys()])].sort();
    const changed = paths.filter((path) => before.get(path) !== after.get(path));
    const mode = (text?: string): string => (text === undefined ? "000000" : "100644");
    const blob = (text?: string): string =>
      text === undefined ? NO_COMMIT : this.writeObject("blob", Buffer.from(text));
    const raw = changed.map((path) => {
      const [old, text] = [before.get(path), after.get(path)];
      const status = old === undefined ? "A" : text === undefined ? "D" : "M";
      return `:${mode(old)} ${mode(text)} ${blob(old)} ${blob(text)} ${status}\0${path}\0`;
    });
    const counts = changed.map((path) => {
      const [old, text] = [linesOf(before.get(path)), linesOf(after.get(path))];
      const only = (lines: string[], other: string[]): number => lines.filter((line, at) => line !== other[at]).length;
      return `${only(text, old)}\t${only(old, text)}\t${path}\0`;
    });
    return [...raw, ...counts].join("");
  }
}

function linesOf(text = ""): string[] {
  return text.split("\n").slice(0, -1);
}

function pick<T>(base: T, ours: T, theirs: T): T | typeof CONFLICT {
  if (base === theirs) return ours;
  return base === ours || ours === theirs ? theirs : CONFLICT;
}

function mergeFile(base?: string, ours?: string, theirs?: string): string | undefined | typeof CONFLICT {
  const whole = pick(base, ours, theirs);
  if (whole !== CONFLICT || !base || !ours || !theirs) return whole;
  const lines = linesOf(base).map((line, at) => pick(line, linesOf(ours)[at], linesOf(theirs)[at]));
  return lines.includes(CONFLICT) ? CONFLICT : `${lines.join("\n")}\n`;
}
