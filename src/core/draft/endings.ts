import { addTo, groupBy } from "../lists.ts";
import { trimmed } from "./spellings.ts";

/** The most paths that are kept for one name. */
export const MAX_MATCHES = 100;

const lastOf = (path: string): string => path.slice(path.lastIndexOf("/") + 1).toLowerCase();

/** Collects the paths that end with each name. Another letter case counts for a whole path, or if nothing else fits. */
export class Endings {
  readonly #names: Map<string, string[]>;
  readonly #lastNames: Set<string>;
  readonly #close = new Map<string, string[]>();
  readonly #loose = new Map<string, string[]>();

  constructor(names: string[]) {
    this.#names = groupBy(names, (name) => name.toLowerCase());
    this.#lastNames = new Set(names.map(lastOf));
  }

  /** A folder's path has a slash at its end. */
  add(entry: string): void {
    const path = trimmed(entry);
    if (!this.#lastNames.has(lastOf(path))) return;
    for (const { index } of `/${path}`.matchAll(/\//g)) {
      const end = path.slice(index);
      for (const name of this.#names.get(end.toLowerCase()) ?? []) {
        const found = name === end || index === 0 ? this.#close : this.#loose;
        if ((found.get(name)?.length ?? 0) < MAX_MATCHES) addTo(found, name, entry);
      }
    }
  }

  get found(): Map<string, string[]> {
    return new Map([...this.#loose, ...this.#close]);
  }
}
