import { nodeId } from "../payloads/node-id.ts";
import { userPayload } from "../payloads/user-payload.ts";
import type { Routes } from "./call.ts";
import { paginateByCursor } from "./paginate.ts";

export const activityRoutes: Routes = {
  "GET /repos/:owner/:repo/activity": (call) => {
    const [ref, actor, type] = ["ref", "actor", "activity_type"].map((name) => call.query(name));
    const all = call.world.store.activity
      .of(call.repo.record.id)
      .filter((entry) => !ref || entry.ref === ref || entry.ref === `refs/heads/${ref}`)
      .filter((entry) => (!actor || entry.actor.login === actor) && (!type || entry.type === type));
    const { items, headers } = paginateByCursor(call, call.query("direction") === "asc" ? all : all.reverse(), "after");
    const body = items.map((entry) => ({
      id: entry.id,
      node_id: nodeId("Activity", entry.id),
      ref: entry.ref,
      before: entry.before,
      after: entry.after,
      timestamp: entry.timestamp,
      activity_type: entry.type,
      actor: userPayload(call.world, entry.actor),
    }));
    return { status: 200, headers, body };
  },
};
