import { z } from "zod";
import type { TreeSource, Walk } from "../changes/object-source.ts";
import { inTurns } from "../changes/turns.ts";
import { keyOf } from "../core/action/pull-request-action.ts";
import { DIRECTORY, decoding, encoding, objectId } from "../core/action/tree.ts";
import { GitHubError, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { groupBy } from "../core/lists.ts";
import { findEach, type Steps } from "../core/steps.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { type Guessed, type Guesses, type Listing, readGuesses, readObjects } from "./objects.ts";

export const MAX_TREES_A_REQUEST = 300;
const FIRST_BATCH = 32;
/** That makes an answer of about 2 MB. */
const ENTRIES_A_REQUEST = 20_000;
/** Few projects nest deeper, and little lies below a folder there. */
const DEEP = 16;

/** Trees in git's encoding. */
export const newTreeCache = (): ObjectCache => new ObjectCache(48);

const listing = z.object({
  truncated: z.boolean(),
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: Oid })),
});

const EMPTY_TREE = objectId("tree", new Uint8Array());
const PLAIN_FILE = "100644";

/** The blob is undefined where the file is gone. */
export type Edit = [path: string, blob: Oid | undefined];

/** Folders by name, each with those inside it. */
export type Folders = Map<string, Folders>;

/** The folders that hold these paths. */
export function foldersOf(paths: Iterable<string>): Folders {
  const top: Folders = new Map();
  for (const path of paths) {
    let folder = top;
    for (const name of path.split("/", MAX_TREES_A_REQUEST).slice(0, -1)) {
      if (!folder.has(name)) folder.set(name, new Map());
      folder = folder.get(name) as Folders;
    }
  }
  return top;
}

/** Reads a repository's trees for one job, and takes none that it cannot show to be whole. */
export class Trees implements TreeSource {
  #batch = FIRST_BATCH;
  #listedDeep = false;

  constructor(
    private readonly github: RepositoryConnection,
    private readonly cache: ObjectCache,
  ) {}

  cached(id: Oid): Buffer | undefined {
    return id === EMPTY_TREE ? Buffer.alloc(0) : this.cache.get(this.github.repository.id, id);
  }

  /** Asks for the guesses in one request, and caches the folders that it gets. */
  async guess(guesses: Guesses): Promise<Guessed> {
    const found = await readGuesses(this.github, guesses);
    for (const [id, entries] of found.listings) await inTurns(this.#offer(id, entries));
    return found;
  }

  /**
   * Makes the tree `id` out of a cached one and these edits, each a path with its new blob, and caches its new folders
   * if it hashes to `id`. That proves that the edits are all there is, and no folder has to be listed, however wide.
   */
  *derive(id: Oid, from: Oid, edits: Edit[]): Steps<void> {
    const made = new Map<Oid, Buffer>();
    const cached = this.cached.bind(this);
    function* apply(before: Oid, edits: Edit[]): Steps<Oid> {
      const tree = yield* decoding(cached(before) ?? Buffer.alloc(0));
      for (const [name, group] of groupBy(edits, ([path]) => path.split("/", 1)[0] as string)) {
        const key = keyOf(Buffer.from(name));
        const was = tree.get(key) ?? { mode: DIRECTORY, oid: EMPTY_TREE };
        const inner = group.flatMap(([path, oid]): Edit[] =>
          path === name ? [] : [[path.slice(name.length + 1), oid]],
        );
        const folder =
          inner.length > 0 ? yield* apply(was.mode === DIRECTORY ? was.oid : EMPTY_TREE, inner) : EMPTY_TREE;
        const file = group.find(([path]) => path === name)?.[1];
        if (folder !== EMPTY_TREE) tree.set(key, { mode: DIRECTORY, oid: folder });
        else if (file) tree.set(key, { mode: was.mode === DIRECTORY ? PLAIN_FILE : was.mode, oid: file });
        else tree.delete(key);
      }
      const bytes = yield* encoding(tree);
      const after = objectId("tree", bytes);
      made.set(after, bytes);
      return after;
    }
    // In git's encoding that byte ends a name, so a path that held one could spell a malformed tree.
    if (edits.some(([path]) => path.includes("\0")) || (yield* apply(from, edits)) !== id) return;
    for (const [oid, bytes] of made) this.#keep(oid, bytes);
  }

  /** Caches a listing that hashes to its id. */
  *#offer(id: Oid, entries: Listing): Steps<void> {
    if (this.cached(id) || (yield* malformed(entries))) return;
    const bytes = yield* encoding(entries);
    if (objectId("tree", bytes) === id) this.#keep(id, bytes);
  }

  /** What the cache lacks of a tree and of these folders in it, as an id or `<id>:<path>`. The shallowest come first. */
  lacking(root: Oid, folders: Folders, most: number): string[] {
    const found: string[] = [];
    const queue = [{ id: root, path: "", folders }];
    for (const { id, path, folders } of queue) {
      const bytes = path === "" ? this.cached(id) : undefined;
      if (!bytes && found.push(path === "" ? id : `${id}:${path}`) >= most) break;
      for (const [name, inner] of folders) {
        const below = bytes && likelyFolder(bytes, name);
        if (!bytes) queue.push({ id, path: path === "" ? name : `${path}/${name}`, folders: inner });
        else if (below) queue.push({ id: below, path: "", folders: inner });
      }
    }
    return found;
  }

  async load(ids: Iterable<Oid>, walk?: Walk): Promise<Map<Oid, Buffer>> {
    const wanted = [...new Set(ids)];
    const found = new Map<Oid, Buffer>();
    const takeCached = (): Oid[] =>
      wanted.filter((id) => {
        const bytes = found.get(id) ?? this.cached(id);
        if (bytes) found.set(id, bytes);
        return !bytes;
      });
    if (walk?.whole) for (const id of wanted) await this.#listAllOnce(id);
    let missing = takeCached();
    if (walk && missing.length > 0) {
      await this.#lookBelow(missing, walk);
      missing = takeCached();
    }
    while (missing.length > 0) {
      const some = missing.splice(0, this.#batch);
      const { listings } = await readObjects(this.github, some);
      let size = 1;
      for (const id of some) {
        const entries = listings.get(id);
        if (!entries) throw new GitHubError(`GitHub did not give the tree ${id}`);
        found.set(id, this.#keep(id, await this.#whole(id, entries)));
        size += entries.length;
      }
      const fitting = Math.ceil((some.length * ENTRIES_A_REQUEST) / size);
      this.#batch = Math.min(fitting, Math.max(this.#batch, 4 * some.length), MAX_TREES_A_REQUEST);
    }
    return found;
  }

  /** Gets the trees together with those below them that the walk will need, where that saves requests. */
  async #lookBelow(missing: Oid[], { depth, pathsIn }: Walk): Promise<void> {
    const share = Math.floor(MAX_TREES_A_REQUEST / missing.length);
    const guesses = share > 1 ? missing.flatMap((id) => this.lacking(id, foldersOf(pathsIn(id)), share)) : [];
    if (guesses.length > missing.length) {
      await this.guess({ folders: guesses });
    } else if (!this.#listedDeep && missing.length <= depth - DEEP) {
      // Going down level by level has by now cost as many requests as this will.
      this.#listedDeep = true;
      for (const id of missing) await this.#listAllUnder(id);
    }
  }

  /** A tree whose folders are mostly cached has most likely been listed before. */
  async #listAllOnce(root: Oid): Promise<void> {
    const tree = await inTurns(decoding(this.cached(root) ?? Buffer.alloc(0)));
    const folders = [...tree.values()].filter(({ mode }) => mode === DIRECTORY);
    if (tree.size === 0 || 2 * folders.filter(({ oid }) => !this.cached(oid)).length > folders.length)
      await this.#listAllUnder(root);
  }

  /** What a recursive listing cuts off or misspells fails its hash, and is left to `load`. */
  async #listAllUnder(root: Oid): Promise<void> {
    const reply = await unless([422, 500, 502, 504], this.#list(root, { recursive: "1" }));
    const directories = new Map([["", { oid: root, entries: [] as Listing }]]);
    const rows = reply?.tree ?? [];
    for (const { path, mode, sha } of rows) {
      if (mode.endsWith(DIRECTORY)) directories.set(path, { oid: sha, entries: [] });
    }
    for (const { path, mode, sha } of rows) {
      const slash = path.lastIndexOf("/");
      const name = Buffer.from(path.slice(slash + 1)).toString("latin1");
      const directory = directories.get(path.slice(0, Math.max(slash, 0)));
      directory?.entries.push([name, { mode: mode.replace(/^0/, ""), oid: sha }]);
    }
    for (const { oid, entries } of directories.values()) await inTurns(this.#offer(oid, entries));
  }

  async #whole(id: Oid, entries: Listing): Promise<Buffer> {
    const bytes = await inTurns(encoding(entries));
    if (await inTurns(malformed(entries))) {
      throw new GitHubError(`The tree ${id} is malformed: it repeats a name or has a slash in one`);
    }
    if (objectId("tree", bytes) === id) return bytes;
    // Old tools wrote padded or odd modes, which GitHub tidies, so such a tree never hashes back. A second source must agree.
    const { truncated, tree } = await this.#list(id, {});
    const ids = (list: Oid[]): string => list.sort().join();
    if (truncated || ids(tree.map(({ sha }) => sha)) !== ids(entries.map(([, { oid }]) => oid))) {
      throw new GitHubError(`GitHub's listing of the tree ${id} is incomplete`);
    }
    return bytes;
  }

  #list(id: Oid, parameters: object): Promise<z.output<typeof listing>> {
    return this.github.rest("GET /repos/{owner}/{repo}/git/trees/{tree_sha}", { tree_sha: id, ...parameters }, listing);
  }

  #keep(id: Oid, bytes: Buffer): Buffer {
    this.cache.set(this.github.repository.id, id, bytes);
    return bytes;
  }
}

function* malformed(entries: Listing): Steps<boolean> {
  const names = new Set<string>();
  return Boolean(yield* findEach(entries, ([name]) => name.includes("/") || names.size === names.add(name).size));
}

/** Finds a folder's id without decoding its parent. An odd name beside it can mislead this, so it is only for hints. */
function likelyFolder(tree: Buffer, name: string): Oid | undefined {
  const label = Buffer.from(`${DIRECTORY} ${name}\0`);
  const at = tree.indexOf(label);
  return at < 0 ? undefined : (tree.toString("hex", at + label.length, at + label.length + 20) as Oid);
}
