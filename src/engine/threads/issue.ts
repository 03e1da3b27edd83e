import { PutOff } from "../../core/errors.ts";
import type { ThreadJob } from "../../core/jobs.ts";
import type { ThreadNotice } from "../../core/thread/notice.ts";
import { renderCrowded } from "../../markdown/render-reply.ts";
import { People } from "../policy/people.ts";
import { readPolicy } from "../policy/read-policy.ts";
import type { Commit, Delivery, Ports } from "../ports.ts";
import { repairObjectiveStatus } from "../publish/objective-status.ts";
import { commentsDue } from "../publish/place.ts";
import { shutLinking } from "../publish/unread-objective.ts";
import { passOver } from "./pass.ts";

/** One pass over an issue. Any change to its objective but a tick makes every pull request that links it due. */
export async function reconcileIssue(ports: Ports, job: ThreadJob): Promise<Commit> {
  const { state } = ports;
  const { number } = job;
  // They read the issue's text and state for themselves, so a thread that cannot be read hides no edit or closing.
  ports.onFailure(async (error) =>
    error instanceof PutOff
      ? shutLinking(ports, number, { pause: error.pause })
      : [["due", await state.linkingJobs(number)]],
  );
  const deliveries = await state.pendingDeliveries<ThreadNotice>(job);
  const asked = deliveries.some(({ notice }) => notice.kind === "approval-asked");
  // The answer to a run at its gate may be a refusal.
  return asked
    ? ports.paced({ need: "stop" }, () => visitIssue(ports, job, deliveries))
    : visitIssue(ports, job, deliveries);
}

async function visitIssue(ports: Ports, job: ThreadJob, deliveries: Delivery<ThreadNotice>[]): Promise<Commit> {
  const { github, state } = ports;
  const { number } = job;
  const objective = await state.loadObjective(number);
  const idle = deliveries.every(({ notice }) => notice.kind === "changed" || notice.kind === "issue-edited");
  const unused = idle && objective === null && (await state.loadExecutions(number));
  if (unused && unused.executions.length + unused.filed === 0) return [["handled", deliveries]];

  const readAt = ports.now();
  const live = await github.readIssue(number);
  const { issue, source, reopened, repositoryUrl, crowdedPast } = live;
  return passOver(ports, {
    readAt,
    job,
    deliveries,
    taken: deliveries,
    live: { ...live, url: `${repositoryUrl}/issues/${number}`, defaultBranch: source?.defaultBranch ?? null },
    thread: { pullRequest: null, objective, open: issue?.open ?? false, reopened },
    issue: live,
    inForce: await readPolicy(ports, source, readAt),
    people: new People(github),
    hears: crowdedPast === null ? () => issue !== null : null,
    async advance({ conversation }) {
      if (crowdedPast !== null) conversation.announce("crowded", renderCrowded(crowdedPast));
    },
    async save({ state: after, refresh }) {
      const tampered = deliveries.some(({ notice }) => notice.kind === "status-tampered");
      const writes = await repairObjectiveStatus(ports, number, live, refresh || tampered);
      for (const offer of after.offers ?? []) writes.push(["offer", number, offer]);
      if (!after.objective || (after.objective === objective && !refresh)) return writes;
      writes.push(["objective", after.objective]);
      const { status, acceptance } = after.objective;
      const ticked = !refresh && status === objective?.status && acceptance === objective.acceptance;
      return ticked ? writes : [...writes, ["moved", { objective: number }], commentsDue(job)];
    },
  });
}
