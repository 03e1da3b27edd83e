import type { ThreadNotice } from "../core/thread/notice.ts";
import { shutGroup } from "./groups/reconcile-group.ts";
import type { Commit, Ports } from "./ports.ts";
import { shutPullRequest } from "./publish/place.ts";
import { shutLinking } from "./publish/unread-objective.ts";
import { shutRepository } from "./repository/reconcile-repository.ts";
import type { RepositoryWork } from "./run-job.ts";
import { headOf } from "./threads/pull-request.ts";

/** What is stored in place of a job that may not be run, so that no green waits for it. It reads nothing from GitHub. */
export async function shutJob(ports: Ports, job: RepositoryWork, error: unknown): Promise<Commit> {
  const { state } = ports;
  switch (job.kind) {
    case "pull-request": {
      const deliveries = await state.pendingDeliveries<ThreadNotice>(job);
      const head = deliveries.map(({ notice }) => headOf(notice)).findLast(Boolean) ?? null;
      return shutPullRequest(ports, { number: job.number, head }, error);
    }
    case "group":
      return shutGroup(ports, job, await state.loadGroup(job.commit), error);
    case "issue":
      return shutLinking(ports, job.number, { all: true });
    case "repository":
      return shutRepository(ports);
    default:
      return [];
  }
}
