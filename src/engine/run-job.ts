import type { Job, Work } from "../core/jobs.ts";
import { reconcileGroup } from "./groups/reconcile-group.ts";
import type { Commit, Ports, Reconciler } from "./ports.ts";
import { publishCheck } from "./publish/publish-check.ts";
import { publishLabels } from "./publish/publish-labels.ts";
import { publishThread } from "./publish/publish-thread.ts";
import { reconcilePushes } from "./repository/direct-pushes.ts";
import { reconcileRepository } from "./repository/reconcile-repository.ts";
import { sweepRepository } from "./repository/sweep-repository.ts";
import { withdrawForgottenGreens } from "./repository/withdraw-forgotten-greens.ts";
import { reconcileRun } from "./runs/reconcile-run.ts";
import { reconcileWorkflow } from "./runs/reconcile-workflow.ts";
import { reconcileIssue } from "./threads/issue.ts";
import { reconcilePullRequest } from "./threads/pull-request.ts";

/** The work that is about one repository. */
export type RepositoryWork = Work & { kind: Job["kind"] | "sweep" | "restored" };

const RECONCILERS: { [Kind in RepositoryWork["kind"]]: Reconciler<Work & { kind: Kind }> } = {
  "pull-request": reconcilePullRequest,
  issue: reconcileIssue,
  run: reconcileRun,
  workflow: reconcileWorkflow,
  group: reconcileGroup,
  check: publishCheck,
  thread: publishThread,
  labels: publishLabels,
  repository: reconcileRepository,
  pushes: reconcilePushes,
  sweep: sweepRepository,
  restored: withdrawForgottenGreens,
  timer: async (_, { job }) => [["due", [job]]],
};

export function runJob(ports: Ports, job: RepositoryWork): Promise<Commit> {
  return (RECONCILERS[job.kind] as Reconciler<RepositoryWork>)(ports, job);
}
