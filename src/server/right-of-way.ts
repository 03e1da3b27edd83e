import { setTimeout as sleep } from "node:timers/promises";
import { type Lease, PRESSING } from "../store/queue/leases.ts";
import { URGENT } from "../store/queue/queue.ts";
import { SLOTS } from "../store/queue/shares.ts";

/** For how many milliseconds from its start a job is given way to. One that takes longer is waiting for GitHub. */
const AT_MOST = 400;

/**
 * A lane that fills its share also fills the one thread that all jobs run on. So its jobs neither begin nor read for a
 * moment while a quiet lane finds out whether a green must go.
 */
export class RightOfWay {
  readonly #running = new Map<Lease, { ended: Promise<unknown>; began: number }>();

  track(lease: Lease, run: Promise<void>): Promise<void> {
    const ended = run.finally(() => this.#running.delete(lease));
    this.#running.set(lease, { ended, began: performance.now() });
    return ended;
  }

  async giveWay({ lane, priority }: Lease): Promise<void> {
    if (priority === URGENT || this.#busy(lane) < SLOTS.ordinary) return;
    const ahead = [...this.#running].flatMap(([other, { ended, began }]) => {
      const left = began + AT_MOST - performance.now();
      const goesFirst = other.priority <= PRESSING && left > 0 && this.#busy(other.lane) <= SLOTS.urgent;
      return goesFirst ? [Promise.race([ended, sleep(left, undefined, { ref: false })])] : [];
    });
    await Promise.allSettled(ahead);
  }

  #busy(lane: number): number {
    return [...this.#running.keys()].filter((lease) => lease.lane === lane).length;
  }
}
