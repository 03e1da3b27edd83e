/**
 * What matching costs grows with the patterns times the paths, so no limit on either bounds it. It is counted here, in
 * comparisons of a short name with a short pattern.
 */
import { TooLarge } from "../errors.ts";
import { ITEMS_A_STEP, type Steps } from "../steps.ts";

const MAX_FOR_A_PATH = 1_000_000;
const MAX_FOR_ALL = 500_000_000;
const A_STEP = 50_000;

/** It has a limit only within one call of `visit`, which nothing can interrupt. */
let left = Number.POSITIVE_INFINITY;
let limited = true;

/** For reading a ledger, whose decisions may have been made with no such limit. `work` must not be asynchronous. */
export function unlimited<T>(work: () => T): T {
  limited = false;
  try {
    return work();
  } finally {
    limited = true;
  }
}

/** To be called before the work is done. */
export function spend(comparisons: number): void {
  if (limited) left -= comparisons;
  if (left < 0) throw new TooLarge(MAX_FOR_A_PATH, "comparisons of one long path with the contract's patterns");
}

/** `each`, for a visit that matches one path against patterns. */
export function* matchEach<T>(items: Iterable<T>, visit: (item: T) => unknown): Steps<void> {
  let [all, pause] = [0, A_STEP];
  for (const item of items) {
    left = MAX_FOR_A_PATH;
    try {
      visit(item);
      all += MAX_FOR_A_PATH - left;
    } finally {
      left = Number.POSITIVE_INFINITY;
    }
    if (all > MAX_FOR_ALL) throw new TooLarge(MAX_FOR_ALL, "comparisons of changed paths with the contract's patterns");
    pause -= A_STEP / ITEMS_A_STEP;
    if (all < pause) continue;
    pause = all + A_STEP;
    yield;
  }
}
