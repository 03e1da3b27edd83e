import type { Probot } from "probot";
import { readDeliveries } from "../github/read-deliveries.ts";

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
export function refetchDeliveries(probot: Probot): Refetcher {
  let waiting = new Set<string>();
  const refetch = async (guids: Set<string>): Promise<void> => {
    for await (const event of readDeliveries(await probot.auth(), guids)) {
      await probot.receive(event as Parameters<Probot["receive"]>[0]);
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
