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
  let count = 0;
  for (const item of items) {
    visit(item);
    if (++count % ITEMS_A_STEP === 0) yield;
  }
}

export function* mapEach<T, R>(items: Iterable<T>, convert: (item: T) => R): Steps<R[]> {
  const results: R[] = [];
  yield* each(items, (item) => results.push(convert(item)));
  return results;
}
