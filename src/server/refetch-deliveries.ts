import type { Probot } from "probot";
import { readLatestDeliveries } from "../github/read-deliveries.ts";
import type { Intake } from "./intake.ts";
import { recoverDelivery } from "./recover-delivery.ts";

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
