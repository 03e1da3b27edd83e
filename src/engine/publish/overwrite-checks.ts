import { checkRunName, type Place } from "../../core/verdict/standing.ts";
import { overwriteCheckRuns } from "../../github/checks.ts";
import { finishOverwrites, loadOverwrites } from "../../store/overwrites.ts";
import type { Gate } from "../gate.ts";

const NOTE = "This check showed arguments that have since been redacted.";

/** Takes redacted arguments out of the check runs that were posted earlier at one proposal's own place. */
export async function overwriteChecks({ db, github, repository, appId }: Gate, place: Place): Promise<void> {
  if (checkRunName(place) === place.name) return;
  const digests = await loadOverwrites(db, repository, place);
  if (digests.length === 0) return;
  await overwriteCheckRuns(github, appId, place, digests, redactedSummary);
  await finishOverwrites(db, repository, place, digests);
}

/** Keeps the end, which has the ledger's head and the report for programs. */
function redactedSummary(summary: string): string {
  const end = summary.lastIndexOf("\nLedger head `");
  return `${NOTE}\n${summary.slice(end < 0 ? summary.lastIndexOf("\n") : end)}`;
}
