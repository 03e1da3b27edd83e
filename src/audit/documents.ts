import { LRUCache } from "lru-cache";
import { type Action, type Outline, standInFor } from "../core/action/action.ts";
import type { Digest } from "../core/ids.ts";
import { WireDocument } from "../core/ledger/wire-documents.ts";
import { Scratch } from "../store/ledger/scratch.ts";
import { insist } from "./flaw.ts";

const CACHED_CHARACTERS = 2 * 1024 * 1024;

/** The documents that an export has given so far. */
export class Documents {
  readonly #texts = new Scratch();
  readonly #parsed = new LRUCache<Digest, object>({ maxSize: CACHED_CHARACTERS });
  /** The actions of which only an outline was given. */
  readonly withheld = new Map<Digest, Outline>();

  has(digest: Digest): boolean {
    return this.withheld.has(digest) || this.#parsed.has(digest) || this.#texts.has(digest);
  }

  add(digest: Digest, json: string): void {
    this.#texts.set(digest, json);
  }

  /** The action to replay a decision with, which is a stand-in where its arguments are withheld. */
  action(digest: Digest): Action {
    const outline = this.withheld.get(digest);
    return outline ? standInFor(outline) : this.get(digest);
  }

  get<T extends object>(digest: Digest): T {
    const cached = this.#parsed.get(digest);
    if (cached) return cached as T;
    const json = this.#texts.get(digest) as string;
    const document = JSON.parse(json);
    insist(WireDocument.safeParse(document).success, `the document ${digest} is not as the format requires`);
    this.#parsed.set(digest, document, { size: json.length });
    return document;
  }

  close(): void {
    this.#texts.close();
  }
}
