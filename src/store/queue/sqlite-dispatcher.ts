import { probe } from "../marks.ts";
import { type Dispatcher, type Runner, SLOTS } from "../store.ts";
import type { Db } from "../tables.ts";
import { dueLeases, PRESSING } from "./leases.ts";

const POLL = 250;
const REST = 5000;

/** Only this process can run the file's jobs, so which of them are running is kept in memory. */
export class SqliteDispatcher implements Dispatcher {
  readonly #running = new Map<string, Promise<void>>();
  readonly #poll = setInterval(() => this.wake(), POLL);
  #filling: Promise<void> = Promise.resolve();
  #woken = false;
  #stopped = false;
  /** Set while the database takes no writes: jobs would spend requests on results that cannot be stored. */
  #restUntil: number | null = null;

  constructor(
    private readonly db: Db,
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
    const room = SLOTS.ordinary + SLOTS.urgent - this.#running.size;
    if (this.#stopped || room === 0) return;
    if (this.#restUntil !== null) {
      if (Date.now() < this.#restUntil) return;
      await probe(this.db);
      this.#restUntil = null;
    }
    for (const lease of await dueLeases(this.db, this.runner.now(), [...this.#running.keys()], room)) {
      if (this.#running.size >= SLOTS.ordinary && lease.priority > PRESSING) break;
      const run = this.runner
        .run(lease, this.db)
        .finally(() => this.#running.delete(lease.key))
        .then(
          () => this.wake(),
          (error: unknown) => this.#rest(error),
        );
      this.#running.set(lease.key, run);
    }
  }

  #rest(err: unknown): void {
    this.#restUntil = Date.now() + REST;
    this.runner.log.error({ err }, "The database failed. Jobs wait until it takes writes again");
  }
}
