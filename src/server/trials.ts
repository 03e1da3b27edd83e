import { setTimeout as sleep } from "node:timers/promises";
import { Crashed, isAboveSuspicion, nextTrial, SET_ASIDE, SUSPECT } from "../core/crashes.ts";
import type { Job } from "../core/jobs.ts";
import { pendingDeliveries } from "../store/deliveries.ts";
import { beginTrial } from "../store/queue/crashes.ts";
import type { Lease } from "../store/queue/leases.ts";
import type { Db } from "../store/tables.ts";

/** A job that has run this long holds up no other: it is probably waiting for GitHub. */
const ALONE = 5000;

/** Runs each job that may have ended a process alone, so that a death is counted against no other. */
export class Trials {
  /** When each job that is running began, by a clock that never jumps. */
  readonly #running = new Map<Promise<void>, number>();
  /** Resolves when every trial so far has had its time. */
  #turn: Promise<unknown> = Promise.resolve();
  #serverStart: number;

  constructor(private readonly now: () => number) {
    this.#serverStart = now();
  }

  /** Rejects with `Crashed`, and does none of the work, if the job may not be tried now. */
  async run(lease: Lease, db: Db, work: () => Promise<void>): Promise<void> {
    if (isAboveSuspicion(lease.job)) return work();
    if (lease.crashes < SUSPECT) return this.#turn.then(() => this.#track(work()));
    const deliveries = lease.crashes < SET_ASIDE ? [] : await pendingDeliveries(db, lease.job as Job);
    this.#serverStart = Math.min(this.#serverStart, this.now());
    const at = nextTrial(lease, deliveries, this.#serverStart);
    if (at > this.now()) throw new Crashed(at);
    const begun = this.#turn.then(() => this.#quiet());
    const trial = begun.then(() => this.#track(beginTrial(db, lease, this.now()).then(work)));
    this.#turn = begun.then(() => this.#quiet());
    return trial;
  }

  #track(run: Promise<void>): Promise<void> {
    this.#running.set(run, performance.now());
    return run.finally(() => this.#running.delete(run));
  }

  #quiet(): Promise<unknown> {
    const old = (began: number): Promise<void> =>
      sleep(Math.max(began + ALONE - performance.now(), 0), undefined, { ref: false });
    return Promise.allSettled([...this.#running].map(([run, began]) => Promise.race([run, old(began)])));
  }
}
