/** Chores are the work that no event asks for: fetching lost deliveries, starting sweeps, and catching up after a restore. */

import type { Logger } from "pino";
import type { ProbotOctokit } from "probot";
import { enqueue } from "../../store/queue/queue.ts";
import type { Db } from "../../store/tables.ts";
import type { Metrics } from "../metrics.ts";
import type { Intake } from "../webhooks/intake.ts";

/** What one run of a chore works with. */
export interface ChoreContext {
  db: Db;
  /** Speaks as the App itself, and so spends no installation's rate limit. */
  app: ProbotOctokit;
  intake: Intake;
  metrics: Metrics;
  log: Logger;
  now(): number;
  /** Aborted when the server is asked to stop. */
  stopping: AbortSignal;
}

export const UPKEEP = ["feed", "prune"] as const;
export const CHORES = ["recover", "survey", ...UPKEEP] as const;

export type RecurringChore = (typeof CHORES)[number];

/** Chores are jobs like any other, so one replica at a time does each, and a dead replica's is taken over. */
export async function enqueueChores(db: Db, kinds: readonly RecurringChore[], now: number): Promise<void> {
  for (const kind of kinds) await enqueue(db, { kind, repository: 0 }, now);
}
