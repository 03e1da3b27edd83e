import type { Logger } from "pino";
import type { ProbotOctokit } from "probot";
import { ZodError } from "zod";
import { type ListedDelivery, readDeliveryPayload } from "../github/read-deliveries.ts";
import type { Intake } from "./intake.ts";
import { EVENTS, type EventName, readNotices } from "./notice.ts";

/** Stores a delivery as GitHub's own record has it, which needs no signature. False if there was nothing to store. */
export async function recoverDelivery(
  app: ProbotOctokit,
  intake: Intake,
  { id, guid, event, sentAt }: ListedDelivery,
  log: Logger,
): Promise<boolean> {
  const payload = EVENTS.includes(event as EventName) && (await readDeliveryPayload(app, id));
  if (!payload) return false;
  try {
    await intake.store(guid, readNotices(event as EventName, payload), sentAt);
    return true;
  } catch (error) {
    if (!(error instanceof ZodError)) throw error;
    log.warn({ guid, event }, "Skipped a failed delivery whose payload is not a valid event");
    return false;
  }
}
