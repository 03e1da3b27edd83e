import type { Logger } from "pino";
import type { Probot, ProbotOctokit } from "probot";
import { ZodError } from "zod";
import { type ListedDelivery, readDeliveryPayload, readLatestDeliveries } from "../../github/app.ts";
import type { Intake } from "./intake.ts";
import { EVENTS, type EventName, readNotices } from "./read-notices.ts";

const INTERVAL = 3000;
const MAX_WAITING = 1000;

export interface Refetcher {
  add(guid: string): void;
  stop(): void;
}

/**
 * smee re-serializes JSON, which can break a signature. Such a body is never trusted: the delivery of that GUID is
 * fetched from GitHub instead. Anyone can claim a GUID, so GitHub is asked at most once in an interval.
 */
export function refetchDeliveries(probot: Probot, intake: Intake): Refetcher {
  let waiting = new Set<string>();
  const refetch = async (guids: Set<string>): Promise<void> => {
    const app = await probot.auth();
    for (const listed of (await readLatestDeliveries(app)).toReversed()) {
      if (guids.has(listed.guid)) await recoverDelivery(app, intake, listed, probot.log);
    }
  };
  const timer = setInterval(() => {
    const guids = waiting;
    waiting = new Set();
    if (guids.size > 0)
      refetch(guids).catch((error: Error) => probot.log.warn(`Cannot fetch a delivery: ${error.message}`));
  }, INTERVAL);
  return {
    add: (guid) => void (waiting.size < MAX_WAITING && waiting.add(guid)),
    stop: () => clearInterval(timer),
  };
}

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
