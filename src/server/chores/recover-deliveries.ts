import { GitHubError } from "../../core/errors.ts";
import { readDeliveries } from "../../github/app.ts";
import { saveRecovery, wasRecovered } from "../../store/deliveries.ts";
import { advanceMark, loadMark } from "../../store/marks.ts";
import { recoverDelivery } from "../webhooks/refetch-deliveries.ts";
import type { ChoreContext } from "./chores.ts";

/** GitHub may list a delivery some time after it was sent. */
const OVERLAP = 30 * 60_000;
const MAX_FAILURES = 10;

/**
 * GitHub never sends a delivery twice by itself, so those that failed since the last look are fetched. A relay accepts
 * them all, whether or not it passes them on, so behind one every delivery that did not arrive is fetched.
 */
export async function recoverDeliveries(context: ChoreContext, relayed: boolean): Promise<void> {
  const { db, app, intake, metrics, log, now, stopping } = context;
  const since = (await loadMark(db, "deliveries-read")) - OVERLAP;
  const { deliveries, readAt } = await readDeliveries(app, since, relayed ? "all" : "failed");
  const failures: GitHubError[] = [];
  let recovered = 0;
  for (const delivery of deliveries) {
    if (stopping.aborted) return;
    if (await wasRecovered(db, delivery.guid)) continue;
    try {
      if (await recoverDelivery(app, intake, delivery, log)) {
        recovered += 1;
        metrics.recovered();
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
