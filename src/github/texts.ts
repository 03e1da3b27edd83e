import type { TextSource } from "../changes/object-source.ts";
import { MAX_FILE_BYTES } from "../changes/object-source.ts";
import type { Entry } from "../core/action/action.ts";
import { objectId, SUBMODULE } from "../core/action/tree.ts";
import type { Oid } from "../core/ids.ts";
import { mergeFile } from "../git/merge-file.ts";
import { patchText } from "../git/patch-text.ts";
import type { RepositoryConnection } from "./connection.ts";
import { ObjectCache } from "./object-cache.ts";
import { readBlob, readObjects } from "./objects.ts";

const MAX_TOTAL_BYTES = 64 * 1024 * 1024;
const BATCH = 32;

export const newTextCache = (): ObjectCache => new ObjectCache(8);

/** The files' contents that one job has read or merged, within a budget. `cache` outlives the job. */
export class Texts implements TextSource {
  readonly merge = mergeFile;
  readonly patch = patchText;
  /** For the callers that have no `Ports` yet. */
  readonly texts: TextSource = this;
  readonly #github: RepositoryConnection;
  readonly #cache: ObjectCache;
  readonly #texts = new Map<Oid, Buffer>();
  /** Asked of GraphQL already, which would give no more a second time. */
  readonly #asked = new Set<Oid>();
  #expected: (Entry | null)[] = [];
  #bytes = 0;

  constructor(github: RepositoryConnection, cache: ObjectCache) {
    this.#cache = cache;
    this.#github = github;
  }

  get full(): boolean {
    return this.#bytes > MAX_TOTAL_BYTES;
  }

  /** Names texts that will be wanted later in this job, so that they can come with an earlier request. */
  expect(entries: (Entry | null)[]): void {
    this.#expected = entries;
  }

  /** For a caller that asks for them with a request of its own, and hands the answers to `keep`. */
  get expected(): Oid[] {
    return this.#lacking(this.#expected);
  }

  /** Fetches in few requests. A text that GraphQL cuts or spoils is left for `read` to get. */
  async preload(entries: (Entry | null)[]): Promise<void> {
    const needed = this.#lacking(entries);
    for (let start = 0; start < needed.length && !this.full; start += BATCH) {
      const ids = [...new Set([...needed.slice(start, start + BATCH), ...this.expected])];
      for (const text of (await readObjects(this.#github, ids)).texts) this.keep(text);
      for (const oid of ids) this.#asked.add(oid);
    }
  }

  /** Null if it is too large. */
  async read(oid: Oid): Promise<Buffer | null> {
    if (!this.#recall(oid)) {
      const blob = await readBlob(this.#github, oid, MAX_FILE_BYTES);
      if (typeof blob !== "string") this.keep(blob);
    }
    return this.#texts.get(oid) ?? null;
  }

  /** An entry with its text, if that is at hand. */
  show(entry: Entry | null): (Entry & { text: Buffer | null }) | null {
    return entry && { ...entry, text: this.#texts.get(entry.oid) ?? null };
  }

  keep(text: Buffer): Oid {
    const oid = objectId("blob", text);
    this.#hold(oid, text);
    this.#cache.set(this.#github.repository.id, oid, text);
    return oid;
  }

  #hold(oid: Oid, text: Buffer): void {
    if (!this.#texts.has(oid)) this.#bytes += text.length;
    this.#texts.set(oid, text);
  }

  #recall(oid: Oid): boolean {
    const cached = this.#cache.get(this.#github.repository.id, oid);
    if (cached) this.#hold(oid, cached);
    return this.#texts.has(oid);
  }

  #lacking(entries: (Entry | null)[]): Oid[] {
    const files = entries.flatMap((entry) => (entry && entry.mode !== SUBMODULE ? [entry.oid] : []));
    return [...new Set(files)].filter((oid) => !this.#recall(oid) && !this.#asked.has(oid));
  }
}
