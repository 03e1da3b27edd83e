import { isAgent } from "../../core/policy/agents.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import { type Delivery, storeDelivery } from "../../store/deliveries.ts";
import { loadMark, watchedSince } from "../../store/marks.ts";
import type { Db } from "../../store/tables.ts";

/** How long a push's delivery may come after the App has read the policy that followed it. */
const LATE = 86_400_000;

/** Hands on the pushes to the default branch by an agent, or by one that was listed lately. A person's cost nothing more. */
export async function forwardAgentPushes(
  db: Db,
  repository: number,
  deliveries: Delivery<RepositoryNotice>[],
  policy: Policy,
  now: number,
): Promise<void> {
  // The sweep looks back as far as this, though it may not reach the repository for a while.
  await watchedSince(db, repository, now);
  for (const { id, notice, receivedAt } of deliveries) {
    if (notice.kind !== "branch-moved" || !notice.isDefault) continue;
    // A push can take its own pusher off the list of agents.
    if (
      isAgent(notice.by, policy) ||
      (await loadMark(db, `unlisted/${repository}/${notice.by.id}`)) > receivedAt - LATE
    )
      await storeDelivery(db, id, { kind: "pushes", repository }, { ...notice, effect: null }, now);
  }
}
