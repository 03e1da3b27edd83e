import type { Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import { passes } from "../../core/verdict/verdict.ts";
import { loadProposal, threadJobOf } from "../../store/proposals.ts";
import { anyQueued } from "../../store/queue.ts";
import { findStandings } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";

/** A workflow that starts on a commit can reopen an obligation, and one that ends can be all that it waited for. */
export async function touchedByWorkflow(
  db: Db,
  repository: number,
  { head, ended }: { head: Oid; ended: boolean },
): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { proposal, standing, live } of await findStandings(db, { repository, commit: head })) {
    const job = live && (await loadProposal(db, proposal))?.obligations.length && (await threadJobOf(db, proposal));
    if (!job) continue;
    const waits = standing.report.reasons.includes("obligation-open");
    if (passes(standing.conclusion) || (ended && waits) || (await anyQueued(db, [job]))) jobs.push(job);
  }
  return jobs;
}
