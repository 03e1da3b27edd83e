import { slowHeapGrowth } from "./heap-growth.ts";

/** One job's place among the large ones. A job that never asks for room waits for nobody. */
export interface Place {
  /** Resolves once the job may hold very many changes. It may from then until it leaves. */
  makeRoom(): Promise<void>;
  leave(): void;
}

/**
 * The jobs of one installation that hold very many changes run one at a time, so that memory does not grow with the
 * number of such pull requests. Installations do not wait for each other, since any job may hang on a request.
 */
export class LargeJobs {
  readonly #lastToLeave = new Map<number, Promise<unknown>>();

  placeFor(installation: number): Place {
    let leave = (): void => {};
    let room: Promise<void> | undefined;
    const join = async (): Promise<void> => {
      const before = this.#lastToLeave.get(installation);
      const left = Promise.all([before, new Promise<void>((resolve) => (leave = resolve))]).then(() => {
        if (this.#lastToLeave.get(installation) === left) this.#lastToLeave.delete(installation);
        slowHeapGrowth(this.#lastToLeave.size > 0);
      });
      this.#lastToLeave.set(installation, left);
      slowHeapGrowth(true);
      await before;
    };
    return {
      makeRoom: () => (room ??= join()),
      leave() {
        // A read that the job gave up on may still be running, and must not take a place that nobody would leave.
        room ??= Promise.resolve();
        leave();
      },
    };
  }
}
