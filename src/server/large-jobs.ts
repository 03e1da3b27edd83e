import { slowHeapGrowth } from "./heap-growth.ts";

/** One job's place among the large ones. A job that never asks for room waits for nobody. */
export interface Place {
  /** Resolves once the job may hold very many changes. It may from then until it leaves. */
  makeRoom(): Promise<void>;
  leave(): void;
}

interface Waiting {
  pressing: boolean;
  start(): void;
}

/**
 * The jobs of one installation that hold very many changes run one at a time, so that memory does not grow with the
 * number of such pull requests. Installations do not wait for each other, since any job may hang on a request.
 */
export class LargeJobs {
  /** The first in each line is the one that runs. */
  readonly #lines = new Map<number, Waiting[]>();

  /** A `pressing` job may take a green away, and goes ahead of all that wait and cannot. */
  placeFor(installation: number, pressing = false): Place {
    const own: Waiting = { pressing, start: () => {} };
    let room: Promise<void> | undefined;
    const change = (edit: (line: Waiting[]) => Waiting[]): void => {
      const line = edit(this.#lines.get(installation) ?? []);
      if (line.length > 0) this.#lines.set(installation, line);
      else this.#lines.delete(installation);
      slowHeapGrowth(this.#lines.size > 0);
      line[0]?.start();
    };
    const join = (start: () => void): void => {
      own.start = start;
      change((line) => {
        const passed = line.findIndex((other, at) => at > 0 && pressing && !other.pressing);
        return line.toSpliced(passed < 0 ? line.length : passed, 0, own);
      });
    };
    return {
      makeRoom: () => (room ??= new Promise(join)),
      leave() {
        if (room) change((line) => line.filter((other) => other !== own));
        // A read that the job gave up on may still be running, and must not take a place that nobody would leave.
        room ??= Promise.resolve();
      },
    };
  }
}
