import { inTurns } from "../changes/turns.ts";
import { TooLarge } from "../core/errors.ts";
import type { Steps } from "../core/steps.ts";

/**
 * The core is synchronous, and most of what it may ask costs a request. So a rule runs on the answers at hand until it
 * asks for one that is not. That one is fetched, and the rule runs again, which is safe because it changes nothing.
 */
export async function fetching<T>(rule: () => T): Promise<T> {
  for (;;) {
    try {
      return rule();
    } catch (signal) {
      if (!(signal instanceof Unanswered)) throw signal;
      await signal.fetch();
    }
  }
}

export interface Lookup<A extends unknown[], R> {
  (...question: A): R;
  /** Fetches an answer ahead, to save a rule from running again. */
  load(...question: A): Promise<R>;
}

/** Makes `read` a question that a rule can ask under `fetching`. It is read once for each `key`. */
export function lookup<A extends unknown[], R>(
  read: (...question: A) => Promise<R>,
  key: (...question: A) => string = (...question) => JSON.stringify(question),
): Lookup<A, R> {
  const answers = new Map<string, R>();
  const limits = new Map<string, TooLarge>();
  const load = async (...question: A): Promise<R> => {
    const asked = key(...question);
    if (!answers.has(asked)) answers.set(asked, await read(...question));
    return answers.get(asked) as R;
  };
  const ask = (...question: A): R => {
    const asked = key(...question);
    if (answers.has(asked)) return answers.get(asked) as R;
    throw unanswered(limits, asked, () => load(...question));
  };
  return Object.assign(ask, { load });
}

/** Lets a rule under `fetching` ask for the result of long work. What takes more than a step is done in turns. */
export function longWork(): <T>(key: string, steps: Steps<T>) => T {
  const results = new Map<string, unknown>();
  const limits = new Map<string, TooLarge>();
  return <T>(key: string, steps: Steps<T>): T => {
    if (!results.has(key)) {
      const { done, value } = steps.next();
      if (!done) throw unanswered(limits, key, async () => results.set(key, await inTurns(steps)));
      results.set(key, value);
    }
    return results.get(key) as T;
  };
}

/** That something is past a limit is an answer too. It is thrown inside the rule, which may be able to go on. */
function unanswered(limits: Map<string, TooLarge>, key: string, fetch: () => Promise<unknown>): Unanswered | TooLarge {
  const keep = (error: unknown): unknown =>
    error instanceof TooLarge ? limits.set(key, error) : Promise.reject(error);
  return limits.get(key) ?? new Unanswered(() => fetch().catch(keep));
}

/** No `Error`, since nobody needs its stack. */
class Unanswered {
  constructor(readonly fetch: () => Promise<unknown>) {}
}
