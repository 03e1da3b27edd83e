import { isAgent } from "../../core/agents.ts";
import type { RepositoryNotice } from "../../core/notice.ts";
import type { Policy } from "../../core/policy.ts";
import { type Delivery, storeDelivery } from "../../store/deliveries.ts";
import type { Db } from "../../store/tables.ts";

/** Hands on the pushes to the default branch that one of these policies takes for an agent's. A person's cost nothing more. */
export async function forwardAgentPushes(
  db: Db,
  repository: number,
  deliveries: Delivery<RepositoryNotice>[],
  policies: Policy[],
  now: number,
): Promise<void> {
  for (const { id, notice } of deliveries) {
    if (notice.kind === "branch-moved" && notice.isDefault && policies.some((policy) => isAgent(notice.by, policy)))
      await storeDelivery(db, id, { kind: "pushes", repository }, { ...notice, effect: null }, now);
  }
}
