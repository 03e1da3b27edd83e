import type { RepositoryNotice } from "../core/notice.ts";
import { readDefaultBranch, readOpenPullRequests } from "../github/read-repository.ts";
import { forgetChecks } from "../store/checks.ts";
import { finishDeliveries, pendingDeliveries } from "../store/deliveries.ts";
import { loadProposal, openProposalsInto, openThreads } from "../store/proposals.ts";
import { enqueue, queuedJobs } from "../store/queue.ts";
import { findStandings } from "../store/standings.ts";
import type { Db } from "../store/tables.ts";
import type { Gate } from "./gate.ts";
import { type PullRequestState, pullRequestId } from "./pull-request-state.ts";
import { readPolicy } from "./read-policy.ts";

/** Finds the pull requests that something outside their threads has touched, and makes them due. */
export async function reconcileRepository(gate: Gate): Promise<void> {
  const { db, github, repository } = gate;
  const deliveries = await pendingDeliveries<RepositoryNotice>(db, { kind: "repository", repository });
  const notices = deliveries.map(({ notice }) => notice);
  const sweep = notices.some(({ kind }) => kind === "sweep");
  const policyMayDiffer = sweep || notices.some((notice) => notice.kind === "branch-moved" && notice.isDefault);
  const readAt = gate.now();
  const defaultBranch = policyMayDiffer ? await readDefaultBranch(github) : null;
  const inForce = defaultBranch && (await readPolicy(gate, defaultBranch, readAt));
  const swept = sweep ? await readOpenPullRequests(github) : [];
  await gate.finish(async (db) => {
    const due = [
      swept,
      sweep ? await openThreads(db, repository) : [],
      inForce ? [...(await openThreads(db, repository, inForce.key)), ...(await firstPasses(db, repository))] : [],
    ];
    for (const notice of notices) due.push(await touchedBy(db, repository, notice));
    for (const number of new Set(due.flat()))
      await enqueue(db, { kind: "pull-request", repository, number }, gate.now());
    await finishDeliveries(db, deliveries);
  });
}

async function touchedBy(db: Db, repository: number, notice: RepositoryNotice): Promise<number[]> {
  if (notice.kind === "sweep") return [];
  if (notice.kind === "rerun") {
    await forgetChecks(db, repository, notice.head);
    return (await findStandings(db, { repository, commit: notice.head })).map(({ number }) => number);
  }
  const added = notice.commits && new Set(notice.commits);
  return (await openProposalsInto<PullRequestState>(db, repository, notice.branch))
    .filter(
      ({ reading }) =>
        !added || !reading || reading.obstacle || reading.removesDirectory || reading.roots.some((id) => added.has(id)),
    )
    .map(({ number }) => number);
}

/** A first pass that is under way may have read the old policy, and has stored nothing yet to show it. */
async function firstPasses(db: Db, repository: number): Promise<number[]> {
  const numbers: number[] = [];
  for (const job of await queuedJobs(db, repository, "pull-request")) {
    if ("number" in job && !(await loadProposal(db, pullRequestId(repository, job.number)))) numbers.push(job.number);
  }
  return numbers;
}
