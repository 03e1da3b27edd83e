import type { Logger } from "pino";
import type { Lease } from "./queue/leases.ts";
import type { Db } from "./tables.ts";

export interface Runner {
  /** `db` takes writes only while the lease holds. Rejects if the job's outcome could not be stored. */
  run(lease: Lease, db: Db): Promise<void>;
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
  /** For how many milliseconds the oldest query that is under way has been unanswered. */
  longestWait(): number;
  dispatch(runner: Runner): Dispatcher;
  close(): Promise<void>;
}

/**
 * | Access | For | Refused while | Schema |
 * |---|---|---|---|
 * | `server` | A server | A copy is made, or on SQLite another server runs | Brought up to date |
 * | `alone` | The target of a copy | A server runs | Brought up to date |
 * | `frozen` | The source of a move, to keep servers off it | A server runs | Left as it is |
 * | `beside` | A command that writes whether or not a server runs | On PostgreSQL, a copy is made | Left as it is |
 */
export type Access = "server" | "alone" | "frozen" | "beside";

export function migrates(access: Access): boolean {
  return access === "server" || access === "alone";
}
