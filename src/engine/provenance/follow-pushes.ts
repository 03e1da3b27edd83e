import type { Oid } from "../../core/ids.ts";
import { chainPushes, claimDeliveries, missingPushes, type Push, type Trail } from "../../core/provenance/trail.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { readActivity } from "../../github/read-activity.ts";
import type { LivePullRequest } from "../../github/read-pull-request.ts";
import type { Gate } from "../gate.ts";

export interface Pushes {
  trail: Trail;
  /** From the last head that was seen to the live one, in order. */
  chain: Push[];
  /** Pushes that fit nowhere in the chain: delivered late, or ahead of what GitHub shows. */
  stray: Push[];
  /** At first sight, what was pushed to the branch before the pull request was opened. */
  founding: Push[];
}

/** Accounts for every head since the last pass: by the deliveries if they form a chain, else by the activity API. */
export async function followPushes(
  { github }: Gate,
  live: LivePullRequest,
  earlier: Trail | null,
  notices: ThreadNotice[],
): Promise<Pushes> {
  const delivered = notices.flatMap((notice) => (notice.kind === "pushed" ? [notice.push] : []));
  let activity = earlier ? null : await readActivity(github, live);
  const opened = notices.find((notice) => notice.kind === "opened");
  const start = earlier ? { trail: earlier, founding: [] } : begin(live, activity ?? [], opened?.head ?? null);
  const { trail } = start;
  const { fresh, attributed } = claimDeliveries(trail, delivered);
  let { chain, stray } = chainPushes(trail.head, live.head, fresh);
  if (chain === null || activity !== null) {
    activity ??= await readActivity(github, live);
    const later = activity.filter((push) => !start.founding.includes(push));
    const missing = missingPushes(later, trail, fresh);
    ({ chain, stray } = chainPushes(trail.head, live.head, [...fresh, ...missing]));
    trail.undelivered.push(...missing);
  }
  if (chain === null) {
    chain = [{ before: trail.head, after: live.head, by: null, at: 0 }];
    trail.undelivered.push(...chain);
  }
  const at = Math.max(trail.at, ...chain.map((push) => push.at));
  return {
    trail: { ...trail, head: live.head, at },
    chain,
    stray: [...stray, ...attributed],
    founding: start.founding,
  };
}

/** Where the pull request began, and who had pushed by then. */
function begin(live: LivePullRequest, activity: Push[], openedAt: Oid | null): { trail: Trail; founding: Push[] } {
  const early = activity.filter(({ at }) => at <= live.createdAt);
  // Within the second in which it was opened, only the delivery can tell a push before from a push after.
  const last = openedAt
    ? (early.findLast(({ after, at }) => after === openedAt && at === live.createdAt) ??
      early.find(({ after }) => after === openedAt))
    : (early.find(({ at }) => at < live.createdAt) ?? early.at(-1));
  const head = openedAt ?? last?.after ?? activity.at(-1)?.before ?? live.head;
  const trail = { head, at: last ? last.at - 1 : 0, undelivered: [] };
  if (last) return { trail, founding: activity.slice(activity.indexOf(last)) };
  // With no record of the branch, its opener answers for its first head. With no record of that either, nobody does.
  const by = openedAt || activity.length > 0 ? live.author : null;
  return { trail, founding: [...early, { before: head, after: head, by, at: live.createdAt }] };
}
