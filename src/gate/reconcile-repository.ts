import type { RepositoryNotice } from "../core/notice.ts";
import { readOpenPullRequests, readPolicySource, SHARED_REPOSITORY } from "../github/read-repository.ts";
import { forgetChecks } from "../store/checks.ts";
import { finishDeliveries, pendingDeliveries, storeDelivery } from "../store/deliveries.ts";
import { loadProposal, openProposalsInto, openThreads } from "../store/proposals.ts";
import { enqueue, type Job, jobKey, queuedJobs } from "../store/queue.ts";
import { heirsOf } from "../store/repositories.ts";
import { findStandings } from "../store/standings.ts";
import type { Db } from "../store/tables.ts";
import type { Gate } from "./gate.ts";
import { type PullRequestState, pullRequestId } from "./pull-request-state.ts";
import { readPolicy } from "./read-policy.ts";

/** Finds the proposals that something outside their threads has touched, and makes them due. */
export async function reconcileRepository(gate: Gate): Promise<void> {
  const { db, github, repository } = gate;
  const deliveries = await pendingDeliveries<RepositoryNotice>(db, { kind: "repository", repository });
  const notices = deliveries.map(({ notice }) => notice);
  const sweep = notices.some(({ kind }) => kind === "sweep");
  const policyMayDiffer =
    sweep ||
    notices.some(
      (notice) => notice.kind === "organization-policy" || (notice.kind === "branch-moved" && notice.isDefault),
    );
  const readAt = gate.now();
  const inForce = policyMayDiffer ? await readPolicy(gate, await readPolicySource(github), readAt) : null;
  const swept = sweep ? await readOpenPullRequests(github) : [];
  const pullRequest = (number: number): Job => ({ kind: "pull-request", repository, number });
  await gate.finish(async (db) => {
    const now = gate.now();
    const due = [
      swept.map(pullRequest),
      sweep ? await openThreads(db, repository) : [],
      inForce ? [...(await openThreads(db, repository, inForce.key)), ...(await firstPasses(db, repository))] : [],
    ];
    for (const notice of notices) due.push((await touchedBy(db, repository, notice)).map(pullRequest));
    for (const job of new Map(due.flat().map((job) => [jobKey(job), job])).values()) await enqueue(db, job, now);
    if (inForce && github.repository.name === SHARED_REPOSITORY) {
      for (const heir of await heirsOf(db, github.repository)) {
        await storeDelivery(
          db,
          `${deliveries[0]?.id}`,
          { kind: "repository", repository: heir },
          { kind: "organization-policy" },
          now,
        );
      }
    }
    await finishDeliveries(db, deliveries);
  });
}

async function touchedBy(db: Db, repository: number, notice: RepositoryNotice): Promise<number[]> {
  if (notice.kind === "sweep" || notice.kind === "organization-policy") return [];
  if (notice.kind === "branch-moved") {
    const added = notice.commits && new Set(notice.commits);
    return (await openProposalsInto<PullRequestState>(db, repository, notice.branch))
      .filter(
        ({ reading }) =>
          !added ||
          !reading ||
          reading.obstacle ||
          reading.removesDirectory ||
          reading.roots.some((id) => added.has(id)),
      )
      .map(({ number }) => number);
  }
  if (notice.kind === "rerun") await forgetChecks(db, repository, notice.head);
  const numbers: number[] = [];
  for (const { number, proposal } of await findStandings(db, { repository, commit: notice.head })) {
    if (proposal !== pullRequestId(repository, number)) continue;
    const { obligations = [] } = (await loadProposal<PullRequestState>(db, proposal)) ?? {};
    if (notice.kind === "rerun" || obligations.some(({ check, app }) => check === notice.check && app === notice.app))
      numbers.push(number);
  }
  return numbers;
}

/** A first pass that is under way may have read the old policy, and has stored nothing yet to show it. */
async function firstPasses(db: Db, repository: number): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const job of await queuedJobs(db, repository, "pull-request")) {
    if ("number" in job && !(await loadProposal(db, pullRequestId(repository, job.number)))) jobs.push(job);
  }
  return jobs;
}
