import type { Logger } from "pino";
import type { Claim } from "./queue.ts";
import type { Db } from "./tables.ts";

/** How many jobs one server runs at once, and how many more if those may take a green away. */
export const SLOTS = { ordinary: 8, urgent: 2 };

export interface Runner {
  /** `db` takes writes only while the claim holds. Rejects if the job's outcome could not be stored. */
  run(claim: Claim, db: Db): Promise<void>;
  now(): number;
  log: Logger;
  /** How many milliseconds a silent replica keeps its jobs. */
  lease: number;
}

/** Hands due jobs to a runner, one at a time for each key. */
export interface Dispatcher {
  wake(): void;
  /** Resolves once nothing is running or due. */
  idle(): Promise<void>;
  /** Lets the jobs that are running finish. */
  stop(): Promise<void>;
}

export interface Store {
  db: Db;
  /** Holds back every other transaction about these repositories until this one ends. Call it first. */
  lock(transaction: Db, repositories: number[]): Promise<void>;
  dispatch(runner: Runner): Dispatcher;
  close(): Promise<void>;
}

/** Servers can share a PostgreSQL database with each other, but not with a command that needs it `alone`. */
export type Access = "server" | "alone";
