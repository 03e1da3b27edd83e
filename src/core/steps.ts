import { addTo } from "./lists.ts";

/** Pure work that may be long. Each `yield` is a point at which whoever runs it can let other work go first. */
export type Steps<T> = Generator<void, T, void>;

export const ITEMS_A_STEP = 128;

/** Runs the work to its end without a pause. */
export function atOnce<T>(steps: Steps<T>): T {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
  }
}

/** Visits each item in order. A short list takes one step. */
export function* each<T>(items: Iterable<T>, visit: (item: T) => unknown): Steps<void> {
  yield* findEach(items, (item) => void visit(item));
}

export function* mapEach<T, R>(items: Iterable<T>, convert: (item: T) => R): Steps<R[]> {
  const results: R[] = [];
  yield* each(items, (item) => results.push(convert(item)));
  return results;
}

export function* filterEach<T>(items: Iterable<T>, test: (item: T) => boolean): Steps<T[]> {
  const kept: T[] = [];
  yield* each(items, (item) => test(item) && kept.push(item));
  return kept;
}

export function* findEach<T>(items: Iterable<T>, test: (item: T) => boolean | undefined): Steps<T | undefined> {
  let count = 0;
  for (const item of items) {
    if (test(item)) return item;
    if (++count % ITEMS_A_STEP === 0) yield;
  }
  return undefined;
}

export function* indexEach<K, T>(items: Iterable<T>, keyFor: (item: T) => K): Steps<Map<K, T>> {
  const index = new Map<K, T>();
  yield* each(items, (item) => index.set(keyFor(item), item));
  return index;
}

export function* groupEach<K, T>(items: Iterable<T>, keyFor: (item: T) => K): Steps<Map<K, T[]>> {
  const groups = new Map<K, T[]>();
  yield* each(items, (item) => addTo(groups, keyFor(item), item));
  return groups;
}
