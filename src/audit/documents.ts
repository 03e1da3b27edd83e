import { LRUCache } from "lru-cache";
import type { Digest } from "../core/ids.ts";
import { Scratch } from "../store/scratch.ts";

const CACHED_CHARACTERS = 2 * 1024 * 1024;

/** The documents that an export has given so far. */
export class Documents {
  readonly #texts = new Scratch();
  readonly #parsed = new LRUCache<Digest, object>({ maxSize: CACHED_CHARACTERS });

  has(digest: Digest): boolean {
    return this.#parsed.has(digest) || this.#texts.has(digest);
  }

  add(digest: Digest, json: string): void {
    this.#texts.set(digest, json);
  }

  get<T extends object>(digest: Digest): T {
    const cached = this.#parsed.get(digest);
    if (cached) return cached as T;
    const json = this.#texts.get(digest) as string;
    const document = JSON.parse(json);
    this.#parsed.set(digest, document, { size: json.length });
    return document;
  }

  close(): void {
    this.#texts.close();
  }
}
