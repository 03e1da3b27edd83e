import type { Probot } from "probot";
import { ZodError } from "zod";
import { GitHubError } from "../../core/errors.ts";
import { type ListedDelivery, readDeliveries, readDeliveryPayload, readLatestDeliveries } from "../../github/app.ts";
import { saveRecovery, wasRecovered } from "../../store/deliveries.ts";
import { advanceMark, loadMark, rewindMarks } from "../../store/marks.ts";
import type { ChoreContext } from "../chores.ts";
import type { Intake } from "./intake.ts";
import { EVENTS, type EventName, readNotices } from "./read-notices.ts";

/** GitHub may list a delivery some time after it was sent. */
const OVERLAP = 30 * 60_000;
const MAX_FAILURES = 10;

/**
 * GitHub never sends a delivery twice by itself, so those that failed since the last look are fetched. A relay accepts
 * them all, whether or not it passes them on, so behind one every delivery that did not arrive is fetched.
 */
export async function recoverDeliveries(context: ChoreContext, relayed: boolean): Promise<void> {
  const { db, app, metrics, log, now, stopping } = context;
  const mark = await loadMark(db, "deliveries-read");
  // A mark from the future would hide every failure, and one that only seems so costs a longer list.
  const since = mark > now() + OVERLAP ? 0 : mark - OVERLAP;
  const { deliveries, readAt } = await readDeliveries(app, since, relayed ? "all" : "failed");
  if (readAt > 0) await rewindMarks(db, readAt);
  const failures: GitHubError[] = [];
  let recovered = 0;
  for (const delivery of deliveries) {
    if (stopping.aborted) return;
    if (await wasRecovered(db, delivery.guid)) continue;
    try {
      if (await recoverDelivery(context, delivery)) {
        recovered += 1;
        metrics.recovered.inc();
      }
      await saveRecovery(db, delivery.guid, now());
    } catch (error) {
      // One delivery that GitHub cannot serve must not keep back those after it.
      if (!(error instanceof GitHubError) || error.pause !== null || failures.push(error) >= MAX_FAILURES) throw error;
    }
  }
  if (recovered > 0) log.info({ recovered }, "Fetched deliveries that had failed");
  if (failures[0]) throw failures[0];
  await advanceMark(db, "deliveries-read", readAt);
}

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
      if (guids.has(listed.guid)) await recoverDelivery({ app, intake, log: probot.log }, listed);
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
async function recoverDelivery(
  { app, intake, log }: Pick<ChoreContext, "app" | "intake" | "log">,
  { id, guid, event, sentAt }: ListedDelivery,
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
