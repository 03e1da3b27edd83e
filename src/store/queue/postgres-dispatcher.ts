import { EventEmitter, once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Logger, runTaskList, type Task, type TaskList } from "graphile-worker";
import type pg from "pg";
import { probe } from "../marks.ts";
import type { Dispatcher, Runner } from "../store.ts";
import type { Db } from "../tables.ts";
import { dueJobs } from "./leases.ts";
import {
  endExpiredLeases,
  fencedDb,
  flagsWithoutRoom,
  type Hold,
  OFFER_SCHEMA,
  offerDueJobs,
  renewLease,
  takeLease,
} from "./offers.ts";
import { CHORES_LANE, hasRoom, SLOTS } from "./shares.ts";

const POLL = 500;
/** How long a stop waits for graphile-worker to remove the offers of the jobs that have ended. */
const TIDY_UP = 3000;
const BEATS_PER_LEASE = 6;

/** Takes jobs from graphile-worker, and runs each under a lease that only a live replica renews. */
export class PostgresDispatcher implements Dispatcher {
  readonly #running = new Map<Hold & { lane: number }, Promise<void>>();
  readonly #stopping = new AbortController();
  readonly #stopped = new AbortController();
  readonly #workers: Promise<unknown>;
  readonly #heartbeat: Promise<void>;
  #offering: Promise<void> = Promise.resolve();
  #woken = false;
  #finished = 0;

  constructor(
    private readonly pool: pg.Pool,
    private readonly db: Db,
    private readonly runner: Runner,
  ) {
    const task: Task = (payload, { job }) => {
      const { key, lane = CHORES_LANE } = payload as { key: string; lane?: number };
      return this.#take({ key, lane, holder: `${job.locked_by}/${job.id}` }, job.task_identifier === "urgent");
    };
    const { signal } = this.#stopping;
    this.#workers = Promise.all([
      this.#repeat(() => this.#work({ urgent: task, ordinary: task }), POLL, signal),
      this.#repeat(() => offerDueJobs(db, runner.now()), POLL, signal),
    ]);
    this.#heartbeat = this.#repeat(() => this.#beat(), runner.lease / BEATS_PER_LEASE, this.#stopped.signal);
  }

  /** Calls that come during one look share the next. If it fails, the look on the timer makes up for it. */
  wake(): void {
    if (this.#woken || this.#stopping.signal.aborted) return;
    this.#woken = true;
    this.#offering = this.#offering
      .then(() => {
        this.#woken = false;
        return offerDueJobs(this.db, this.runner.now());
      })
      .catch(() => {});
  }

  async idle(): Promise<void> {
    while (!this.#stopping.signal.aborted) {
      await Promise.all(this.#running.values());
      const finished = this.#finished;
      const now = this.runner.now();
      await offerDueJobs(this.db, now);
      const busy = await dueJobs(this.db, now)
        .clearOrderBy()
        .select("jobs.key")
        .union(this.db.selectFrom("jobs").select("key").where("holder", "is not", null))
        .executeTakeFirst();
      if (!busy && this.#running.size === 0 && finished === this.#finished) return;
      await sleep(5);
    }
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    await this.#workers;
    await Promise.all(this.#running.values());
    this.#stopped.abort();
    await Promise.all([this.#heartbeat, this.#offering]);
  }

  /**
   * Ends at a stop, or when the database fails. graphile-worker's pool does not reliably outlive that: it keeps a
   * failed lookup of its tasks, and its shutdown may never end. So the pool is given up, and another is started.
   */
  async #work(tasks: TaskList): Promise<void> {
    await probe(this.db);
    const { signal } = this.#stopping;
    if (signal.aborted) return;
    const logger = new Logger(() => (level, message) => {
      if (level === "error") this.runner.log.warn(`graphile-worker: ${message}`);
    });
    const events = new EventEmitter();
    // Without a batch delay, a failure to remove an offer would be an unhandled rejection.
    const preset = { worker: { schema: OFFER_SCHEMA, completeJobBatchDelay: 0, failJobBatchDelay: 0 } };
    const forbiddenFlags = (): string[] => flagsWithoutRoom(this.#lanes());
    const options = { concurrency: SLOTS.all, forbiddenFlags, logger, events, preset, noHandleSignals: true };
    const workers = runTaskList(options, tasks, this.pool);
    const ended = workers.promise.catch(() => {});
    const end = (): void => void events.emit("end");
    signal.addEventListener("abort", end);
    events.on("worker:getJob:error", ({ error }) => events.emit("end", error)).on("pool:gracefulShutdown", end);
    const [failure] = await once(events, "end");
    signal.removeEventListener("abort", end);
    Promise.resolve(workers.gracefulShutdown()).catch(() => {});
    if (failure) throw failure;
    if (!signal.aborted) return;
    await Promise.all(this.#running.values());
    await Promise.race([ended, sleep(TIDY_UP, undefined, { ref: false })]);
  }

  /** An offer is never failed: while its job is in the table, it is offered again. */
  #take(hold: Hold & { lane: number }, pressing: boolean): Promise<void> | undefined {
    // Workers that ask at the same moment are given the same flags.
    if (this.#stopping.signal.aborted || !hasRoom(this.#lanes(), hold.lane, pressing)) return undefined;
    const run = this.#run(hold)
      .catch((err: unknown) => this.runner.log.error({ err, job: hold.key }, "Cannot update the queue"))
      .finally(() => {
        this.#running.delete(hold);
        this.#finished += 1;
      });
    this.#running.set(hold, run);
    return run;
  }

  #lanes(): number[] {
    return [...this.#running.keys()].map(({ lane }) => lane);
  }

  async #run(hold: Hold): Promise<void> {
    const lease = await takeLease(this.db, hold, this.runner.now(), this.runner.lease);
    if (!lease) return;
    await this.runner.run(lease, fencedDb(this.pool, { ...hold, repository: lease.job.repository }));
    this.wake();
  }

  async #beat(): Promise<void> {
    for (const hold of [...this.#running.keys()]) await renewLease(this.db, hold, this.runner.lease);
    for (const job of await endExpiredLeases(this.db)) {
      this.runner.log.warn({ job }, "A job's worker fell silent, so another will take it");
    }
  }

  async #repeat(step: () => Promise<void>, interval: number, signal: AbortSignal): Promise<void> {
    let failing = false;
    while (!signal.aborted) {
      try {
        await step();
        failing = false;
      } catch (err) {
        if (!failing) this.runner.log.error({ err }, "Cannot read the queue. Jobs wait until the database is back");
        failing = true;
      }
      await sleep(interval, undefined, { signal }).catch(() => {});
    }
  }
}
