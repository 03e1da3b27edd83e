import type { Job } from "../../core/jobs.ts";
import { readRecentRuns } from "../../github/read-runs.ts";
import { loadRun } from "../../store/runs.ts";
import type { Gate } from "../gate.ts";

/** The jobs of the dispatched runs that have changed since `since` without a pass. None began before `watched`. */
export async function findLostRuns({ db, github, repository }: Gate, watched: number, since: number): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { run, attempt, status, startedAt, updatedAt } of await readRecentRuns(github, since)) {
    if (startedAt < watched || updatedAt < since) continue;
    const seen = await loadRun(db, repository, run);
    if (seen?.attempt !== attempt || seen.status !== status) jobs.push({ kind: "run", repository, run });
  }
  return jobs;
}
