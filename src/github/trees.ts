import { z } from "zod";
import type { TreeSource } from "../changes/object-source.ts";
import { DIRECTORY, encodeTree, objectId } from "../core/action/tree.ts";
import { GitHubError, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { type Listing, readObjects } from "./objects.ts";

export const TREES_A_REQUEST = 100;

/** Trees in git's encoding. */
export const newTreeCache = (): ObjectCache => new ObjectCache(48);

const listing = z.object({
  truncated: z.boolean(),
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: Oid })),
});

const EMPTY_TREE = objectId("tree", new Uint8Array());

/** Reads a repository's trees, and takes none that it cannot show to be whole. */
export class Trees implements TreeSource {
  readonly #github: RepositoryConnection;
  readonly #cache: ObjectCache;

  constructor(github: RepositoryConnection, cache: ObjectCache) {
    this.#github = github;
    this.#cache = cache;
  }

  has(id: Oid): boolean {
    return this.#cached(id) !== undefined;
  }

  /** Caches a listing that hashes to its id. */
  offer(id: Oid, entries: Listing): void {
    if (this.has(id) || malformed(entries)) return;
    const bytes = encodeTree(entries);
    if (objectId("tree", bytes) === id) this.#keep(id, bytes);
  }

  /** Fills the cache from one recursive listing. What that cut off or misspelt fails its hash, and is left to `load`. */
  async prefetch(root: Oid): Promise<void> {
    if (this.has(root)) return;
    const reply = await unless([422, 500, 502, 504], this.#list(root, { recursive: "1" }));
    const directories = new Map([["", { oid: root, entries: [] as Listing }]]);
    const rows = reply?.tree ?? [];
    for (const { path, mode, sha } of rows) {
      if (mode.endsWith(DIRECTORY)) directories.set(path, { oid: sha, entries: [] });
    }
    for (const { path, mode, sha } of rows) {
      const slash = path.lastIndexOf("/");
      const name = Buffer.from(path.slice(slash + 1)).toString("latin1");
      directories
        .get(path.slice(0, Math.max(slash, 0)))
        ?.entries.push([name, { mode: mode.replace(/^0/, ""), oid: sha }]);
    }
    for (const { oid, entries } of directories.values()) this.offer(oid, entries);
  }

  async load(ids: Iterable<Oid>): Promise<Map<Oid, Buffer>> {
    const found = new Map<Oid, Buffer>();
    const missing: Oid[] = [];
    for (const id of new Set(ids)) {
      const bytes = this.#cached(id);
      if (bytes) found.set(id, bytes);
      else missing.push(id);
    }
    for (let start = 0; start < missing.length; start += TREES_A_REQUEST) {
      const some = missing.slice(start, start + TREES_A_REQUEST);
      const { listings } = await readObjects(this.#github, some);
      for (const id of some) {
        const entries = listings.get(id);
        if (!entries) throw new GitHubError(`GitHub did not give the tree ${id}`);
        found.set(id, this.#keep(id, await this.#whole(id, entries)));
      }
    }
    return found;
  }

  async #whole(id: Oid, entries: Listing): Promise<Buffer> {
    const bytes = encodeTree(entries);
    if (malformed(entries)) {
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
    return this.#github.rest(
      "GET /repos/{owner}/{repo}/git/trees/{tree_sha}",
      { tree_sha: id, ...parameters },
      listing,
    );
  }

  #cached(id: Oid): Buffer | undefined {
    return id === EMPTY_TREE ? Buffer.alloc(0) : this.#cache.get(this.#github.repository.id, id);
  }

  #keep(id: Oid, bytes: Buffer): Buffer {
    this.#cache.set(this.#github.repository.id, id, bytes);
    return bytes;
  }
}

function malformed(entries: Listing): boolean {
  return new Set(entries.map(([name]) => name)).size !== entries.length || entries.some(([name]) => name.includes("/"));
}
