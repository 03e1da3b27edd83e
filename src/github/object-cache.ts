import { LRUCache } from "lru-cache";
import type { Oid } from "../core/ids.ts";

const MEGABYTE = 1024 * 1024;
const ENTRY_OVERHEAD = 300;

/** What git objects of one type hold, by repository and id. They never change, so nothing here expires. */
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
