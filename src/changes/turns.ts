import { ITEMS_A_STEP, type Steps } from "../core/steps.ts";

/** In milliseconds. */
const TURN = 5;

let turnEnds = 0;

/** Lets the event loop run if long work has had its turn. An `await` alone does not, nor does a query to SQLite. */
export async function breathe(): Promise<void> {
  if (performance.now() < turnEnds) return;
  await new Promise((resolve) => setImmediate(resolve));
  turnEnds = performance.now() + TURN;
}

/** For a loop that awaits: true at every so many calls, when it is time to `breathe`. Short work never is. */
export function everyStep(): () => boolean {
  let count = 0;
  return () => ++count % ITEMS_A_STEP === 0;
}

/** Runs the work to its end, with webhooks and other jobs in between. */
export async function inTurns<T>(steps: Steps<T>): Promise<T> {
  for (;;) {
    const { done, value } = steps.next();
    if (done) return value;
    await breathe();
  }
}
