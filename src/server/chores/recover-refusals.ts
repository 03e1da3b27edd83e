import type { Command } from "../../core/thread/command.ts";
import { readDeliveries, readDeliveryPayload } from "../../github/read-deliveries.ts";
import type { Incoming } from "../addressed.ts";
import { type EventName, readNotices } from "../notice.ts";
import type { ChoreContext } from "./chore-context.ts";

const EVENTS: string[] = ["issue_comment", "pull_request_review"] satisfies EventName[];

/**
 * A restored database has lost the commands whose comments were deleted or edited after `since`. Those that said no are
 * stored again from GitHub's record of the deliveries. What else such a comment said stays lost.
 */
export async function recoverRefusals({ app, intake }: ChoreContext, since: number): Promise<void> {
  const refusals: { key: string; store(): Promise<void> }[] = [];
  const tampered = new Set<string>();
  const { deliveries } = await readDeliveries(app, since, "all");
  for (const { id, guid, event, sentAt } of deliveries.filter((one) => EVENTS.includes(one.event))) {
    const payload = await readDeliveryPayload(app, id);
    for (const one of payload ? readNotices(event as EventName, payload) : []) {
      const { notice } = one;
      if (notice.kind === "tampered") tampered.add(notice.comment);
      if (notice.kind !== "commented") continue;
      const comment = { ...notice.comment, commands: notice.comment.commands.filter(saysNo) };
      const refusal = { ...one, notice: { ...notice, comment } } as Incoming;
      if (comment.commands.length > 0)
        refusals.push({ key: comment.key, store: () => intake.store(guid, [refusal], sentAt) });
    }
  }
  for (const { key, store } of refusals) if (tampered.has(key)) await store();
}

function saysNo({ name }: Command): boolean {
  return name === "deny" || name === "revoke";
}
