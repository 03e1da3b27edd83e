import { z } from "zod";
import { Oid } from "./ids.ts";

const InRepository = z.object({ repository: z.number() });

/** The job that looks after a pull request or an issue, and every proposal in its thread. */
export const ThreadJob = InRepository.extend({ kind: z.enum(["pull-request", "issue"]), number: z.number() });
export type ThreadJob = z.infer<typeof ThreadJob>;

const Timer = z.object({
  repository: z.number(),
  kind: z.literal("timer"),
  get job() {
    return Job;
  },
});

/**
 * Names something to bring up to date, and never what happened to it. A job runs on one worker at a time.
 *
 * - `pull-request` and `issue` make one pass: they obey the thread's commands and judge every proposal in it.
 * - `repository` finds the threads that a push, a policy or another app's check has touched.
 * - `pushes` tells an agent's direct push to the default branch from a merge.
 * - `group` combines the standings of a merge group's pull requests.
 * - `run` answers gate steps and protection rules, and `workflow` sends each claimed dispatch once.
 * - `check`, `thread` and `labels` are the only writers of check runs, of comments and reactions, and of labels.
 */
export const Job = z.discriminatedUnion("kind", [
  ThreadJob,
  InRepository.extend({ kind: z.enum(["repository", "pushes"]) }),
  InRepository.extend({ kind: z.enum(["thread", "labels"]), number: z.number() }),
  InRepository.extend({ kind: z.literal("run"), run: z.number() }),
  InRepository.extend({ kind: z.literal("group"), base: z.string(), commit: Oid }),
  InRepository.extend({ kind: z.literal("workflow"), workflow: z.string() }),
  InRepository.extend({ kind: z.literal("check"), commit: Oid, name: z.string() }),
  // Makes another job due later, without holding back or being swallowed by an earlier run of that job.
  Timer,
]);
export type Job = z.infer<typeof Job>;

/** Work that no event asked for. Its repository is 0 where it is about none. */
const Chore = z.discriminatedUnion("kind", [
  InRepository.extend({ kind: z.enum(["recover", "survey", "feed", "prune", "sweep"]) }),
  InRepository.extend({ kind: z.literal("installation"), number: z.number() }),
  // Looks for greens that a restored database has forgotten: in a repository, or in those of installation `number`.
  InRepository.extend({ kind: z.literal("restored"), since: z.number(), number: z.number().optional() }),
  // Looks for the refusals that it has forgotten.
  InRepository.extend({ kind: z.literal("refusals"), since: z.number() }),
]);

export const Work = z.discriminatedUnion("kind", [Job, Chore]);
export type Work = z.infer<typeof Work>;

/** While this is in the queue, any green may have been refused. */
export const FORGOTTEN_REFUSALS: Work = { kind: "refusals", repository: 0, since: 0 };

/** Jobs with one key are one job. */
export function jobKey(job: Work): string {
  if (job.kind === "timer") return `timer/${jobKey(job.job)}`;
  const { repository, kind } = job;
  if (kind === "check") return `${repository}/${kind}/${job.commit}/${job.name}`;
  if (kind === "group") return `${repository}/${kind}/${job.commit}`;
  if (kind === "run") return `${repository}/${kind}/${job.run}`;
  if (kind === "workflow") return `${repository}/${kind}/${job.workflow}`;
  return "number" in job ? `${repository}/${kind}/${job.number}` : `${repository}/${kind}`;
}
