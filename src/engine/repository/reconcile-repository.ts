import { SHARED_REPOSITORY } from "../../core/github-site.ts";
import type { Oid } from "../../core/ids.ts";
import type { Job } from "../../core/jobs.ts";
import type { RepositoryNotice } from "../../core/thread/notice.ts";
import type { Proposal } from "../../core/thread/proposal.ts";
import { readOpenPullRequests, readPolicySource } from "../../github/read-repository.ts";
import { forgetChecks } from "../../store/checks.ts";
import { type Delivery, finishDeliveries, pendingDeliveries, storeDelivery } from "../../store/deliveries.ts";
import { isOpen, loadProposal, openThreads, threadJobOf } from "../../store/proposals.ts";
import { enqueueAll, queuedJobs } from "../../store/queue.ts";
import { heirsOf } from "../../store/repositories.ts";
import { runsAwaitingInputs, saveHint } from "../../store/runs.ts";
import { findStandings } from "../../store/standings.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import { readPolicy } from "../policy/read-policy.ts";
import { recordPushes } from "../provenance/record-pushes.ts";
import { pullRequestId } from "../threads/pull-request-state.ts";
import { forwardAgentPushes } from "./forward-agent-pushes.ts";
import { touchedByBase } from "./touched-by-base.ts";
import { touchedByRights } from "./touched-by-rights.ts";
import { touchedByWorkflow } from "./touched-by-workflow.ts";

/** Finds the proposals that something outside their threads has touched, and makes them due. */
export async function reconcileRepository(gate: Gate): Promise<void> {
  const { db, github, repository } = gate;
  const deliveries = await pendingDeliveries<RepositoryNotice>(db, { kind: "repository", repository });
  const notices = deliveries.map(({ notice }) => notice);
  await recordPushes(gate, deliveries);
  const sweep = notices.some(({ kind }) => kind === "sweep");
  const policyMayDiffer =
    sweep ||
    notices.some(
      (notice) => notice.kind === "organization-policy" || (notice.kind === "branch-moved" && notice.isDefault),
    );
  const readAt = gate.now();
  const inForce = policyMayDiffer ? await readPolicy(gate, await readPolicySource(github), readAt, sweep) : null;
  const swept = sweep ? await readOpenPullRequests(github) : [];
  for (const notice of notices) if (notice.kind === "branch-moved") swept.push(...(await touchedByBase(gate, notice)));
  const pullRequest = (number: number): Job => ({ kind: "pull-request", repository, number });
  await gate.finish(async (db) => {
    const now = gate.now();
    const due = [
      swept.map(pullRequest),
      sweep ? await openThreads(db, repository) : [],
      inForce ? [...(await openThreads(db, repository, inForce.key)), ...(await openingPasses(db, repository))] : [],
    ];
    for (const delivery of deliveries) due.push(await touchedBy(db, repository, delivery));
    await enqueueAll(db, due.flat(), now);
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
    if (inForce) await forwardAgentPushes(db, repository, deliveries, inForce.policy, now);
    await finishDeliveries(db, deliveries);
  });
}

async function touchedBy(
  db: Db,
  repository: number,
  { id, notice, receivedAt }: Delivery<RepositoryNotice>,
): Promise<Job[]> {
  switch (notice.kind) {
    case "sweep":
    case "tag-pushed":
    case "branch-moved":
    case "organization-policy":
      return [];
    case "rights-changed":
      return touchedByRights(db, repository, notice.account, receivedAt);
    case "workflow-changed":
      return touchedByWorkflow(db, repository, notice);
    case "dispatch-seen":
      await saveHint(db, repository, id, notice, receivedAt);
      return (await runsAwaitingInputs(db, repository)).map((run) => ({ kind: "run", repository, run }));
    case "button":
      await pressButton(db, repository, id, notice, receivedAt);
      return [];
    case "rerun":
      await forgetChecks(db, repository, notice.head);
      return standingAt(db, repository, notice.head, () => true);
    case "check-changed":
      return standingAt(db, repository, notice.head, (proposal) =>
        (proposal?.obligations ?? []).some(({ check, app }) => check === notice.check && app === notice.app),
      );
  }
}

async function standingAt(
  db: Db,
  repository: number,
  commit: Oid,
  concerned: (proposal: Proposal | null) => boolean,
): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { number, proposal, name } of await findStandings(db, { repository, commit })) {
    if (!concerned(await loadProposal(db, proposal))) continue;
    // A run that was only noted has no thread.
    if (number === 0) jobs.push({ kind: "check", repository, commit, name });
    else jobs.push((await threadJobOf(db, proposal)) ?? { kind: "pull-request", repository, number });
  }
  return jobs;
}

/** Hands the press to its thread as the comment that it stands for. */
async function pressButton(
  db: Db,
  repository: number,
  id: string,
  notice: Extract<RepositoryNotice, { kind: "button" }>,
  receivedAt: number,
): Promise<void> {
  const standing = (await findStandings(db, { repository, commit: notice.head })).find(
    ({ number }) => number === notice.thread,
  );
  const job = (standing && (await threadJobOf(db, standing.proposal))) ?? {
    kind: "pull-request",
    repository,
    number: notice.thread,
  };
  const at = Math.max(receivedAt - (receivedAt % 1000), notice.comment.at + 1000);
  await storeDelivery(db, id, job, { kind: "commented", comment: { ...notice.comment, at } }, receivedAt);
}

/** A pass that opens or reopens a pull request may have read the old policy, and has stored nothing yet to show it. */
async function openingPasses(db: Db, repository: number): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const job of await queuedJobs(db, repository, "pull-request")) {
    if ("number" in job && !(await isOpen(db, pullRequestId(repository, job.number)))) jobs.push(job);
  }
  return jobs;
}
