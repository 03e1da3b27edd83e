import type { Job } from "../core/jobs.ts";
import type { Gate } from "./gate.ts";
import { reconcileGroup } from "./groups/reconcile-group.ts";
import type { Commit } from "./ports.ts";
import { publishCheck } from "./publish/publish-check.ts";
import { publishThread } from "./publish/publish-thread.ts";
import { reconcilePushes } from "./repository/direct-pushes.ts";
import { reconcileRepository } from "./repository/reconcile-repository.ts";
import { reconcileRun } from "./runs/reconcile-run.ts";
import { reconcileWorkflow } from "./runs/reconcile-workflow.ts";
import { reconcileIssue } from "./threads/issue.ts";
import { reconcilePullRequest } from "./threads/pull-request.ts";

export async function runJob(gate: Gate, job: Job): Promise<Commit | void> {
  switch (job.kind) {
    case "repository":
      return reconcileRepository(gate);
    case "pull-request":
      return reconcilePullRequest(gate, job);
    case "issue":
      return reconcileIssue(gate, job);
    case "run":
      return reconcileRun(gate, job);
    case "workflow":
      return reconcileWorkflow(gate, job);
    case "group":
      return reconcileGroup(gate, job);
    case "check":
      return publishCheck(gate, job);
    case "pushes":
      return reconcilePushes(gate, job);
    case "thread":
      return publishThread(gate, job.number);
    case "timer":
      return [["due", [job.job]]];
  }
}
