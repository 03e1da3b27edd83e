import { isUtf8 } from "node:buffer";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { diffTree, directoriesOf } from "../changes/diff-trees.ts";
import type { CommitNode, CommitRange, HistorySource, ObjectSource, TreeSource } from "../changes/object-source.ts";
import { MAX_FILE_BYTES, TextSource } from "../changes/object-source.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { DIRECTORY, encodeTree, objectId, SUBMODULE } from "../core/action/tree.ts";
import { GitHubError, unless } from "../core/errors.ts";
import { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { mergeFile, patchText } from "../git/run-git.ts";
import { readAncestor, readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { type Listing, readBlob, readCommitSteps, readObjects } from "./objects.ts";

const MAX_GUESSES = 300;

/** A repository's objects as GitHub gives them, for one job. */
export function gitHubObjects(
  github: RepositoryConnection,
  trees: Trees,
  texts: Texts,
  spans: Pick<HistorySource, "spansUpTo" | "keepSpan">,
): ObjectSource {
  return {
    trees,
    texts,
    history: {
      ...spans,
      compare: (base, head, limit) => readComparison(github, base, head, limit),
      ancestor: (ancestor, descendant) => readAncestor(github, ancestor, descendant),
      steps: (ids) => readCommitSteps(github, ids),
      readAhead: (...what) => readCommitTrees({ github, trees, texts }, ...what),
    },
  };
}

/**
 * Reads ahead the trees of a branch's new commits, which are given parents first. A commit most likely changes only
 * folders that the whole push changes, so one request can ask for those in each. `diffTrees` gets what that misses.
 */
async function readCommitTrees(
  { github, trees, texts }: { github: RepositoryConnection; trees: Trees; texts: Texts },
  { mergeBase, head }: CommitRange,
  commits: CommitNode[],
  forkPoints: CommitNode[],
): Promise<void> {
  const unread = [...forkPoints, ...commits].filter(({ tree }) => !trees.has(tree));
  if (!unread[0]) return;
  const parent = commits.find(({ id }) => id === unread[0]?.parents[0]);
  // A merge is compared with the base, so it differs in the folders of the whole branch.
  const start: Oid = (parent && unread.every(({ parents }) => parents.length < 2) ? parent : mergeBase).tree;
  const { changes } = await diffTree({ trees }, start, head.tree);
  const paths = changes.flatMap(({ path }) => (isUtf8(path) ? [path.toString()] : []));
  const folders = [...new Set(["", ...paths.flatMap(directoriesOf)])].map((folder) => folder.slice(0, -1));
  if (unread.length * folders.length <= MAX_GUESSES) {
    const guesses = unread.flatMap(({ id }) => folders.map((folder) => `${id}:${folder}`));
    const found = await unless([0, 500, 502, 504], readObjects(github, [...guesses, ...texts.expected]));
    for (const [id, listing] of found?.listings ?? []) trees.offer(id, listing);
    for (const text of found?.texts ?? []) texts.keep(text);
  } else if (folders.length > TREES_A_REQUEST) {
    for (const { tree } of unread) await trees.prefetch(tree);
  }
}

const MEGABYTE = 1024 * 1024;
const ENTRY_OVERHEAD = 300;

/** Git objects of one type, by repository and id. They never change, so nothing here expires. */
export class ObjectCache {
  readonly #objects: LRUCache<string, Buffer>;

  constructor(megabytes: number) {
    this.#objects = new LRUCache({
      maxSize: megabytes * MEGABYTE,
      sizeCalculation: (bytes) => bytes.length + ENTRY_OVERHEAD,
    });
  }

  get(repository: number, id: Oid): Buffer | undefined {
    return this.#objects.get(`${repository}/${id}`);
  }

  set(repository: number, id: Oid, bytes: Buffer): void {
    // A small Buffer is a view of a shared pool, all of which it would keep alive.
    const own = Buffer.allocUnsafeSlow(bytes.length);
    bytes.copy(own);
    this.#objects.set(`${repository}/${id}`, own);
  }
}

const TREES_A_REQUEST = 100;

/** Trees in git's encoding. */
export const newTreeCache = (): ObjectCache => new ObjectCache(48);

const listing = z.object({
  truncated: z.boolean(),
  tree: z.array(z.object({ path: z.string(), mode: z.string(), sha: Oid })),
});

const EMPTY_TREE = objectId("tree", new Uint8Array());

/** Reads a repository's trees, and takes none that it cannot show to be whole. */
export class Trees implements TreeSource {
  constructor(
    private readonly github: RepositoryConnection,
    private readonly cache: ObjectCache,
  ) {}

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
      const directory = directories.get(path.slice(0, Math.max(slash, 0)));
      directory?.entries.push([name, { mode: mode.replace(/^0/, ""), oid: sha }]);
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
    for (const some of inBatches(missing, TREES_A_REQUEST)) {
      const { listings } = await readObjects(this.github, some);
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
    return this.github.rest("GET /repos/{owner}/{repo}/git/trees/{tree_sha}", { tree_sha: id, ...parameters }, listing);
  }

  #cached(id: Oid): Buffer | undefined {
    return id === EMPTY_TREE ? Buffer.alloc(0) : this.cache.get(this.github.repository.id, id);
  }

  #keep(id: Oid, bytes: Buffer): Buffer {
    this.cache.set(this.github.repository.id, id, bytes);
    return bytes;
  }
}

function malformed(entries: Listing): boolean {
  return new Set(entries.map(([name]) => name)).size !== entries.length || entries.some(([name]) => name.includes("/"));
}

const BATCH = 32;

export const newTextCache = (): ObjectCache => new ObjectCache(8);

/** Texts as GitHub gives them. `cache` outlives the job. */
export class Texts extends TextSource {
  readonly merge = mergeFile;
  readonly patch = patchText;
  /** Asked of GraphQL already, which would give no more a second time. */
  readonly #asked = new Set<Oid>();
  #expected: (Entry | null)[] = [];

  constructor(
    private readonly github: RepositoryConnection,
    private readonly cache: ObjectCache,
  ) {
    super();
  }

  override expect(entries: (Entry | null)[]): void {
    this.#expected = entries;
  }

  /** For a caller that asks for them with a request of its own, and hands the answers to `keep`. */
  get expected(): Oid[] {
    return this.#lacking(this.#expected);
  }

  /** Fetches in few requests. A text that GraphQL cuts or spoils is left for `read` to get. */
  override async preload(entries: (Entry | null)[]): Promise<void> {
    for (const needed of inBatches(this.#lacking(entries), BATCH)) {
      if (this.full) return;
      const ids = [...new Set([...needed, ...this.expected])];
      for (const text of (await readObjects(this.github, ids)).texts) this.keep(text);
      for (const oid of ids) this.#asked.add(oid);
    }
  }

  async read(oid: Oid): Promise<Buffer | null> {
    if (!this.#recall(oid)) {
      const blob = await readBlob(this.github, oid, MAX_FILE_BYTES);
      if (typeof blob !== "string") this.keep(blob);
    }
    return this.held.get(oid) ?? null;
  }

  override keep(text: Buffer): Oid {
    const oid = super.keep(text);
    this.cache.set(this.github.repository.id, oid, text);
    return oid;
  }

  #recall(oid: Oid): boolean {
    const cached = this.cache.get(this.github.repository.id, oid);
    if (cached) super.keep(cached, oid);
    return this.held.has(oid);
  }

  #lacking(entries: (Entry | null)[]): Oid[] {
    const files = entries.flatMap((entry) => (entry && entry.mode !== SUBMODULE ? [entry.oid] : []));
    return [...new Set(files)].filter((oid) => !this.#recall(oid) && !this.#asked.has(oid));
  }
}
