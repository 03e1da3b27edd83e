import { MAX_FILE_BYTES, TextSource } from "../changes/object-source.ts";
import type { Entry } from "../core/action/pull-request-action.ts";
import { SUBMODULE } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import { mergeFile, patchText } from "../git/git-on-texts.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { readBlob, readObjects } from "./objects.ts";

const BATCH = 32;

export const newTextCache = (): ObjectCache => new ObjectCache(8);

/** Texts as GitHub gives them. `cache` outlives the job. */
export class Texts extends TextSource {
  readonly merge = mergeFile;
  readonly patch = patchText;
  readonly #github: RepositoryConnection;
  readonly #cache: ObjectCache;
  /** Asked of GraphQL already, which would give no more a second time. */
  readonly #asked = new Set<Oid>();
  #expected: (Entry | null)[] = [];

  constructor(github: RepositoryConnection, cache: ObjectCache) {
    super();
    this.#cache = cache;
    this.#github = github;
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
    const needed = this.#lacking(entries);
    for (let start = 0; start < needed.length && !this.full; start += BATCH) {
      const ids = [...new Set([...needed.slice(start, start + BATCH), ...this.expected])];
      for (const text of (await readObjects(this.#github, ids)).texts) this.keep(text);
      for (const oid of ids) this.#asked.add(oid);
    }
  }

  async read(oid: Oid): Promise<Buffer | null> {
    if (!this.#recall(oid)) {
      const blob = await readBlob(this.#github, oid, MAX_FILE_BYTES);
      if (typeof blob !== "string") this.keep(blob);
    }
    return this.held.get(oid) ?? null;
  }

  override keep(text: Buffer): Oid {
    const oid = super.keep(text);
    this.#cache.set(this.#github.repository.id, oid, text);
    return oid;
  }

  #recall(oid: Oid): boolean {
    const cached = this.#cache.get(this.#github.repository.id, oid);
    if (cached) super.keep(cached, oid);
    return this.held.has(oid);
  }

  #lacking(entries: (Entry | null)[]): Oid[] {
    const files = entries.flatMap((entry) => (entry && entry.mode !== SUBMODULE ? [entry.oid] : []));
    return [...new Set(files)].filter((oid) => !this.#recall(oid) && !this.#asked.has(oid));
  }
}
