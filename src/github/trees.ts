import { LRUCache } from "lru-cache";
import { z } from "zod";
import type { Entry } from "../core/action.ts";
import { Oid } from "../core/ids.ts";
import { DIRECTORY, encodeTree, objectId } from "../core/tree.ts";
import type { RepositoryConnection } from "./connection.ts";
import { GitHubError, unless } from "./github-error.ts";

const CACHE_BYTES = 48 * 1024 * 1024;
const ENTRY_OVERHEAD = 300;
const BATCH = 100;

/** Trees in git's encoding, by repository and id. They never change, so nothing here expires. */
export type TreeCache = LRUCache<string, Buffer>;

export function newTreeCache(): TreeCache {
  return new LRUCache({ maxSize: CACHE_BYTES, sizeCalculation: (bytes) => bytes.length + ENTRY_OVERHEAD });
}

const listing = z.object({
  truncated: z.boolean(),
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: Oid })),
});

const batch = z.record(
  z.string(),
  z.object({ entries: z.array(z.object({ nameRaw: z.string(), mode: z.number(), oid: Oid })) }),
);

const EMPTY_TREE = objectId("tree", new Uint8Array());

/** Reads a repository's trees, and takes none that it cannot show to be whole. */
export class Trees {
  readonly #github: RepositoryConnection;
  readonly #cache: TreeCache;

  constructor(github: RepositoryConnection, cache: TreeCache) {
    this.#github = github;
    this.#cache = cache;
  }

  /** Fills the cache from one recursive listing. What that cut off or misspelt fails its hash, and is left to `load`. */
  async prefetch(root: Oid): Promise<void> {
    if (root === EMPTY_TREE || this.#cache.has(this.#key(root))) return;
    const reply = await unless([422, 500, 502, 504], this.#list(root, { recursive: "1" }));
    const directories = new Map([["", { oid: root, entries: [] as [string, Entry][] }]]);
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
    for (const { oid, entries } of directories.values()) {
      if (this.#cache.has(this.#key(oid))) continue;
      const bytes = encodeTree(entries);
      if (objectId("tree", bytes) === oid) this.#keep(oid, bytes);
    }
  }

  async load(ids: Iterable<Oid>): Promise<Map<Oid, Buffer>> {
    const found = new Map<Oid, Buffer>();
    const missing: Oid[] = [];
    for (const id of new Set(ids)) {
      const bytes = id === EMPTY_TREE ? Buffer.alloc(0) : this.#cache.get(this.#key(id));
      if (bytes) found.set(id, bytes);
      else missing.push(id);
    }
    for (let start = 0; start < missing.length; start += BATCH) {
      const some = missing.slice(start, start + BATCH);
      const fields = some.map((id) => `t${id}: object(oid: "${id}") { ... on Tree { entries { nameRaw mode oid } } }`);
      const reply = await this.#github.query(fields.join("\n"), {}, batch);
      for (const id of some) {
        const entries = (reply[`t${id}`]?.entries ?? []).map(({ nameRaw, mode, oid }): [string, Entry] => [
          Buffer.from(nameRaw, "base64").toString("latin1"),
          { mode: mode.toString(8), oid },
        ]);
        found.set(id, this.#keep(id, await this.#whole(id, entries)));
      }
    }
    return found;
  }

  async #whole(id: Oid, entries: [string, Entry][]): Promise<Buffer> {
    const bytes = encodeTree(entries);
    const names = new Set(entries.map(([name]) => name));
    if (names.size !== entries.length || [...names].some((name) => name.includes("/"))) {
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

  #keep(id: Oid, bytes: Buffer): Buffer {
    // A small Buffer is a view of a shared pool, all of which it would keep alive.
    const own = Buffer.allocUnsafeSlow(bytes.length);
    bytes.copy(own);
    this.#cache.set(this.#key(id), own);
    return own;
  }

  #key(id: Oid): string {
    return `${this.#github.repository.id}/${id}`;
  }
}
