import { probe } from "../marks.ts";
import { prepared } from "../prepared.ts";
import type { Dispatcher, Runner } from "../store.ts";
import type { Db } from "../tables.ts";
import { AFTER_DEATH } from "./crashes.ts";
import { dueLeases, type Lease, PRESSING } from "./leases.ts";
import { hasRoom } from "./shares.ts";

const POLL = 250;
const REST = 5000;
const AT_START = 0;

const hold = prepared((db, keys: string[]) =>
  db.updateTable("jobs").set({ holder: "server" }).where("key", "in", keys),
);

/** Only this process can run the file's jobs, so a job that is held and is not running here was cut short. */
export class SqliteDispatcher implements Dispatcher {
  readonly #running = new Map<Lease, Promise<void>>();
  readonly #poll = setInterval(() => this.wake(), POLL);
  #filling: Promise<void> = Promise.resolve();
  #woken = false;
  #stopped = false;
  /** Set at start, and while the database takes no writes: jobs would spend requests on results that cannot be stored. */
  #restUntil: number | null = AT_START;

  constructor(
    private readonly db: Db,
    private readonly unsynced: Db,
    private readonly runner: Runner,
  ) {}

  wake(): void {
    if (this.#woken) return;
    this.#woken = true;
    this.#filling = this.#filling.then(() => this.#fill()).catch((error: unknown) => this.#rest(error));
  }

  async idle(): Promise<void> {
    do {
      await Promise.all(this.#running.values());
      this.wake();
      await this.#filling;
    } while (this.#running.size > 0 || this.#woken);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    clearInterval(this.#poll);
    await this.idle();
  }

  async #fill(): Promise<void> {
    this.#woken = false;
    if (this.#stopped) return;
    const running = [...this.#running.keys()];
    const keys = running.map(({ key }) => key);
    if (this.#restUntil !== null) {
      if (performance.now() < this.#restUntil) return;
      await probe(this.db);
      await this.db
        .updateTable("jobs")
        .set({ holder: null, crashes: this.#restUntil === AT_START ? AFTER_DEATH : undefined })
        .where("holder", "is not", null)
        .where("key", "not in", keys)
        .execute();
      this.#restUntil = null;
    }
    const lanes = running.map(({ lane }) => lane);
    const starting: Lease[] = [];
    for (const lease of await dueLeases(this.db, this.runner.now())) {
      if (keys.includes(lease.key) || !hasRoom(lanes, lease.lane, lease.priority <= PRESSING)) continue;
      lanes.push(lease.lane);
      starting.push(lease);
    }
    if (starting.length === 0) return;
    const held = starting.map(({ key }) => key);
    await hold(this.unsynced, held);
    for (const lease of starting) {
      const run = this.runner
        .run(lease, this.db)
        .finally(() => this.#running.delete(lease))
        .then(
          () => this.wake(),
          (error: unknown) => this.#rest(error),
        );
      this.#running.set(lease, run);
    }
  }

  #rest(err: unknown): void {
    this.#restUntil = performance.now() + REST;
    this.runner.log.error({ err }, "The database failed. Jobs wait until it takes writes again");
  }
}
