import { Oid } from "../../src/core/ids.ts";
import { parseCommit, serializeCommit } from "../../src/sandbox/git/commit.ts";
import { createGitRepository } from "../../src/sandbox/git/create-git-repository.ts";
import { type GitRepository, hashObject, type LooseObject } from "../../src/sandbox/git/git-repository.ts";
import { parseTree, serializeTree, TREE_MODE, type TreeEntry } from "../../src/sandbox/git/tree.ts";
import { Clone } from "../../src/sandbox/script/clone.ts";
import { type Cast, castWith } from "../../src/sandbox/script/create-cast.ts";
import type { Commit, Content } from "../../src/sandbox/script/fast-import-commit.ts";
import type { Sandbox } from "../../src/sandbox/start-sandbox.ts";

interface Place {
  sandbox: Sandbox;
  repo: string;
  /** A new folder, for the clone. */
  dir: string;
  settle(): Promise<void>;
  appUrl?: () => string;
  now?: () => number;
}

/** The users of a sandbox in this process. */
export async function directCast({ sandbox, repo, dir, settle, appUrl = () => "", now }: Place): Promise<Cast> {
  const clone = new DirectClone(dir, sandbox, repo, now);
  await clone.fetch();
  return castWith(clone, { api: sandbox.api, repo, appUrl, settle });
}

/** A tree that is being edited, by raw name. Its folders are read when an edit reaches them. */
type Folder = Map<string, TreeEntry | Folder>;

/**
 * A clone that commits, pushes and fetches in memory, because each of these would start up to six gits. It makes the
 * commits that git would, and is written to disk whenever `dir` is asked for, so real git can still be asked about it.
 */
export class DirectClone extends Clone {
  readonly #objects = new Map<string, LooseObject>();
  readonly #unpushed = new Set<string>();
  readonly #unsaved: LooseObject[] = [];
  readonly #fetched = new Map<string, string>();
  #disk: GitRepository | undefined;

  constructor(
    dir: string,
    private readonly sandbox: Sandbox,
    private readonly repo: string,
    now?: () => number,
  ) {
    super(dir, repo, now);
  }

  override get dir(): string {
    return this.save();
  }

  /** Writes what is new to disk, and gives the folder. */
  save(): string {
    this.#disk ??= createGitRepository(super.dir);
    for (const { type, content } of this.#unsaved.splice(0)) this.#disk.writeObject(type, content);
    for (const [ref, oid] of this.#fetched) if (this.#disk.refs.get(ref) !== oid) this.#disk.setRef(ref, oid);
    return this.#disk.dir;
  }

  override async fetch(): Promise<void> {
    const git = this.sandbox.git(this.repo);
    const branches = [...git.refs].filter(([ref]) => ref.startsWith("refs/heads/"));
    const wanted = new Map(branches.map(([, oid]): [string, LooseObject["type"]] => [oid, "commit"]));
    for (const [oid, type] of wanted) {
      if (this.#objects.has(oid)) continue;
      const object = { type, content: await git.content(oid, type) };
      this.#objects.set(oid, object);
      this.#unsaved.push(object);
      for (const link of linksOf(object)) wanted.set(link.oid, link.type);
    }
    for (const [ref, oid] of branches) {
      this.#fetched.set(ref, oid);
      this.tips.set(ref.slice("refs/heads/".length), Oid.parse(oid));
    }
  }

  override async push(token: string, name: string, commit: Oid, kind: "heads" | "tags" = "heads"): Promise<void> {
    const reached = new Set<string>([commit]);
    const objects: LooseObject[] = [];
    for (const oid of reached) {
      if (!this.#unpushed.has(oid)) continue;
      objects.push(this.#object(oid));
      for (const link of linksOf(this.#object(oid))) reached.add(link.oid);
    }
    await this.sandbox.push(this.repo, token, `refs/${kind}/${name}`, commit, objects);
    for (const oid of reached) this.#unpushed.delete(oid);
    if (kind === "heads") this.tips.set(name, commit);
  }

  override async commit(first: Commit, onTop: readonly Omit<Commit, "parents">[] = []): Promise<Oid> {
    return onTop.reduce((parent, commit) => this.#commit({ ...commit, parents: [parent] }), this.#commit(first));
  }

  #commit({ parents, files, message, author: name }: Commit): Oid {
    const root = this.#open(parents[0] && parseCommit(parents[0], this.#object(parents[0]).content).tree);
    for (const [path, content] of Array.isArray(files) ? files : Object.entries(files))
      this.#edit(root, Buffer.from(path).toString("latin1").split("/"), content);
    const author = { name, email: `${name}@users.noreply.github.com`, seconds: this.nextCommitTime() };
    const commit = { tree: this.#writeTree(root), parents: [...parents], author, committer: author, message };
    return Oid.parse(this.#write("commit", serializeCommit(commit)));
  }

  #edit(folder: Folder, [rawName = "", ...rest]: string[], content: Content): void {
    if (rest.length === 0) {
      if (content === null) folder.delete(rawName);
      else folder.set(rawName, this.#entry(rawName, content));
      return;
    }
    const old = folder.get(rawName);
    if (content === null && !(old instanceof Map) && old?.type !== "tree") return;
    const inner = old instanceof Map ? old : this.#open(old?.type === "tree" ? old.oid : undefined);
    this.#edit(inner, rest, content);
    if (inner.size > 0) folder.set(rawName, inner);
    else folder.delete(rawName);
  }

  #entry(rawName: string, content: NonNullable<Content>): TreeEntry {
    if (typeof content === "string" || Buffer.isBuffer(content))
      return this.#entry(rawName, { mode: "100644", content });
    const mode = Number.parseInt(content.mode, 8);
    const oid = "oid" in content ? content.oid : this.#write("blob", Buffer.from(content.content));
    return { rawName, mode, type: mode === TREE_MODE ? "tree" : content.mode === "160000" ? "commit" : "blob", oid };
  }

  #open(tree: string | undefined): Folder {
    return new Map((tree ? parseTree(this.#object(tree).content) : []).map((entry) => [entry.rawName, entry]));
  }

  #writeTree(folder: Folder): string {
    const entries = Array.from(
      folder,
      ([rawName, entry]): TreeEntry =>
        entry instanceof Map ? { rawName, mode: TREE_MODE, type: "tree", oid: this.#writeTree(entry) } : entry,
    );
    return this.#write("tree", serializeTree(entries));
  }

  #write(type: LooseObject["type"], content: Buffer): string {
    const oid = hashObject(type, content);
    if (this.#objects.has(oid)) return oid;
    this.#objects.set(oid, { type, content });
    this.#unsaved.push({ type, content });
    this.#unpushed.add(oid);
    return oid;
  }

  #object(oid: string): LooseObject {
    const object = this.#objects.get(oid);
    if (!object) throw new Error(`The clone of ${this.repo} has no object ${oid}. Fetch it first.`);
    return object;
  }
}

/** The objects that this one names, apart from a submodule's commit. */
function linksOf({ type, content }: LooseObject): Pick<TreeEntry, "oid" | "type">[] {
  if (type === "blob") return [];
  if (type === "tree") return parseTree(content).filter((entry) => entry.type !== "commit");
  const { tree, parents } = parseCommit("", content);
  return [{ oid: tree, type: "tree" }, ...parents.map((oid) => ({ oid, type: "commit" as const }))];
}
