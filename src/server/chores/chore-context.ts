import type { Logger } from "pino";
import type { ProbotOctokit } from "probot";
import type { Db } from "../../store/tables.ts";
import type { Intake } from "../intake.ts";
import type { Metrics } from "../metrics.ts";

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
