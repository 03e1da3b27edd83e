import { GitHubError } from "../core/errors.ts";
import { MAX_ATTEMPTS, type Setback } from "../store/leases.ts";
import { type Claim, URGENT } from "../store/queue.ts";

const MINUTE = 60_000;

/** When a job that failed is tried next. A rate limit is no fault of the job's, and is not counted against it. */
export function setback(claim: Claim, cause: unknown, now: number): Setback {
  const error = String(cause);
  const pause = cause instanceof GitHubError ? cause.pause : null;
  if (pause !== null) return { error, attempts: claim.attempts, dueAt: now + pause, demote: false };
  const attempts = claim.attempts + 1;
  const backoff = 1000 * 2 ** claim.attempts;
  // Giving up on these would leave a green standing, or end recovery.
  if (claim.priority === URGENT || claim.job.repository === 0) {
    return { error, attempts, dueAt: now + Math.min(backoff, MINUTE), demote: false };
  }
  const demote = attempts >= MAX_ATTEMPTS;
  return { error, attempts, dueAt: now + (demote ? 60 * MINUTE : Math.min(backoff, 15 * MINUTE)), demote };
}
