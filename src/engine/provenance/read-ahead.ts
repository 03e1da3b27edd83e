/** Tells the adapter what a pass is likely to read of a head, so that it takes few requests. No answer depends on this. */

import type { Change } from "../../core/action/pull-request-action.ts";
import type { Oid } from "../../core/ids.ts";
import type { Reading } from "../../core/provenance/reading.ts";
import type { Frozen, PullRequest, StoredPullRequest } from "../../core/thread/state.ts";
import type { Hints, Ports } from "../ports.ts";
import type { PullPorts } from "./heads.ts";

const KNOWN_PATHS = 100;

/** As many as are of use as a hint. */
export function somePaths(changes: Change[]): string[] {
  return changes.slice(0, KNOWN_PATHS).flatMap((change) => ("path" in change ? [change.path] : []));
}

/** What to ask along with the pull request. A pass that expects no new head does not wait for GitHub to make a diff. */
export function hintsFor({ objects }: Ports, stored: StoredPullRequest | null, head: Oid | null): Hints {
  if (!stored) return { paths: true };
  const last = stored.trail?.head;
  if (!stored.governed || head === null || head === last) return {};
  return { paths: true, rider: objects.foresee(head, stored.approvals.length > 0 ? last : undefined) };
}

/** Asks at once for all that reading the head is likely to need. `earlier` is what the last pass noted. */
export async function readHeadAhead(
  { objects, heads, live }: PullPorts,
  { digest, approvals }: Frozen<PullRequest>,
  reading: Reading,
  earlier: Pick<StoredPullRequest, "trail" | "reading">,
): Promise<void> {
  if (reading.digest !== undefined) return;
  const paths = live.paths ?? (digest ? somePaths((await heads.action(digest)).changes) : []);
  const commits = live.rebaseMergeAllowed || live.mergeCommitAllowed;
  // After an update from the base, other texts are shown than those that the push changed.
  const since =
    approvals.length > 0 && earlier.reading?.mergeBase === reading.mergeBase ? earlier.trail?.head : undefined;
  await objects.history.readAhead(await heads.comparison(live.head), { paths, base: true, commits, since });
}
