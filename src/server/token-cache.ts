import { LRUCache } from "lru-cache";

/** A minute less than GitHub gives. */
const LIFETIME = 59 * 60_000;

export interface TokenCache {
  get(key: string): string | undefined;
  set(key: string, token: string): void;
}

/**
 * Takes the place of Probot's, which goes by the date alone and so keeps a dead token for as long as that was ahead. Here
 * a token ends by the date or by the time that the process has run, whichever is first: the second stops in a suspension.
 */
export function tokenCache(): TokenCache {
  const tokens = new LRUCache<string, { token: string; at: number }>({ max: 15_000, ttl: LIFETIME });
  return {
    get(key) {
      const kept = tokens.get(key);
      return kept && Math.abs(Date.now() - kept.at) < LIFETIME ? kept.token : undefined;
    },
    set: (key, token) => void tokens.set(key, { token, at: Date.now() }),
  };
}
