/** When a conclusion is sent to GitHub. What it is, `checkAt` says. */

import { FORGOTTEN_REFUSALS, type Work } from "../jobs.ts";
import type { CheckAt } from "./check-at.ts";
import { isOwnPlace, type PlacedStanding } from "./standing.ts";
import { type Conclusion, passes } from "./verdict.ts";

/** What GitHub is known to show at one place. */
export interface PublishedCheck {
  /** Null while that is not known, as when a request went unanswered. */
  fingerprint: string | null;
  /** True if it passes or might. */
  passing: boolean;
  /** By GitHub's clock. */
  publishedAt: number;
}

/** The jobs that may know better than these standings. Each of them queues the check again when it ends. */
export function rereadsOf(standings: PlacedStanding[]): Work[] {
  const jobs = standings.flatMap(({ live, repository, number, commit, standing: { verdict } }): Work[] => {
    if (!live) return [];
    if (verdict.kind !== "group") return [{ kind: "pull-request", repository, number }];
    const members = verdict.members.map(({ number }): Work => ({ kind: "pull-request", repository, number }));
    return [...members, { kind: "group", repository, base: "", commit }];
  });
  return [...jobs, FORGOTTEN_REFUSALS];
}

/**
 * A green that a merge could use is held back while it is `stale`: one of its rereads is due. Where nobody stands any
 * more, only a green needs replacing. Neither holds at an execution's own place, whose check lets nothing through.
 */
export function isHeldBack(
  { conclusion, speaker }: CheckAt<PlacedStanding>,
  published: PublishedCheck,
  stale: boolean,
): boolean {
  if (isOwnPlace(speaker)) return false;
  return speaker.live ? conclusion === "success" && stale : !published.passing;
}

/** Whether this takes away a green that a merge could use. Part of each rate limit is kept for that. */
export function isWithdrawal({ conclusion, speaker }: CheckAt<PlacedStanding>, published: PublishedCheck): boolean {
  return published.passing && !passes(conclusion) && !isOwnPlace(speaker);
}

/** What is known while a run is on its way, and for good if its answer is lost. */
export function whileSending(before: PublishedCheck, conclusion: Conclusion): PublishedCheck {
  return { ...before, fingerprint: null, passing: before.passing || passes(conclusion) };
}

/**
 * What is known once GitHub has taken a run. GitHub does not say which of two runs from the same second counts, so a
 * green that recent is still in doubt: the fingerprint is null, and it has to be taken away a second time.
 */
export function onceSent(before: PublishedCheck, sent: PublishedCheck): PublishedCheck {
  const tied = before.passing && !sent.passing && sent.publishedAt <= before.publishedAt;
  return tied ? GREEN_IN_DOUBT : sent;
}

export const GREEN_IN_DOUBT: PublishedCheck = { fingerprint: null, passing: true, publishedAt: 0 };
