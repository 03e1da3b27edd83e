import { type HistorySource, MAX_FILE_BYTES, type ObjectSource, TextSource } from "../changes/object-source.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { SUBMODULE } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { mergeFile, patchText } from "../git/run-git.ts";
import { readAncestor, readComparison } from "./comparison.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { type Rider, readBlob, readCommitSteps, readObjects } from "./objects.ts";
import { foresee, type PushedPaths, readAhead, readPushAhead } from "./read-ahead.ts";
import { newTreeCache, Trees } from "./trees.ts";

/** What a process keeps from one job to the next. */
export interface ObjectCaches {
  trees: ObjectCache;
  texts: ObjectCache;
  pushed: PushedPaths;
}

export function newObjectCaches(pushed: PushedPaths): ObjectCaches {
  return { trees: newTreeCache(), texts: new ObjectCache(8), pushed };
}

export interface GitHubObjects extends ObjectSource {
  /** What to ask along with a pull request whose head is likely to be new. The texts `since` an earlier one will be shown. */
  foresee(head: Oid, since?: Oid): Rider | undefined;
  /** A hint that `tree`, which a push of these commits has left on a base, will be compared with earlier ones. */
  readPushAhead(tree: Oid, commits: Oid[]): Promise<void>;
}

/** A repository's objects as GitHub gives them, for one job. */
export function gitHubObjects(
  github: RepositoryConnection,
  caches: ObjectCaches,
  spans: Pick<HistorySource, "spansUpTo" | "keepSpan">,
): GitHubObjects {
  const [trees, texts] = [new Trees(github, caches.trees), new Texts(github, caches.texts)];
  const sources = { github, trees, texts, pushed: caches.pushed, ids: new Map() };
  return {
    trees,
    texts,
    history: {
      ...spans,
      compare: (base, head, limit) => readComparison(github, base, head, limit),
      ancestor: (ancestor, descendant) => readAncestor(github, ancestor, descendant),
      steps: (ids) => readCommitSteps(github, ids),
      readAhead: (range, outlook) => readAhead(sources, range, outlook),
    },
    foresee: (head, since) => foresee(sources, head, since),
    readPushAhead: (tree, commits) => readPushAhead(sources, tree, commits),
  };
}

const BATCH = 32;

/** Texts as GitHub gives them. `cache` outlives the job. */
class Texts extends TextSource {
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

  /** Fetches in few requests. A text that GraphQL cuts or spoils is left for `read` to get. */
  override async preload(entries: (Entry | null)[]): Promise<void> {
    for (const needed of inBatches(this.#lacking(entries), BATCH)) {
      if (this.full) return;
      if (needed.every((oid) => this.#asked.has(oid))) continue;
      const ids = [...new Set([...needed, ...this.#lacking(this.#expected)])];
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
