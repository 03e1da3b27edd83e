import type { Caller } from "../caller.ts";
import { HttpError } from "../http-error.ts";
import type { World } from "../world.ts";
import { advanceAttempt, refuseJob } from "./attempts.ts";
import type { Run } from "./runs.ts";

export interface DeploymentReview {
  environment_name: string;
  state?: "approved" | "rejected";
  comment?: string;
}

/** An app's answer for its own protection rule. It names no attempt, so it applies to the latest. */
export function reviewDeployment(world: World, { account, app }: Caller, run: Run, review: DeploymentReview): void {
  if (!app || account.type !== "Bot") throw new HttpError(403, "Only a GitHub App can answer for a protection rule.");
  const { environment_name: name, state = "pending", comment = "" } = review;
  const jobs = world.store.jobs
    .of(run.attempt.id)
    .filter((job) => job.environment?.toLowerCase() === name.toLowerCase() && job.awaiting.includes(app.id));
  if (jobs.length === 0) throw new HttpError(422, `The run has no deployment to ${name} that waits for this app.`);
  const reviews = [...run.attempt.reviews, { environment: name, by: account, state, comment } as const];
  world.store.attempts.update(run.attempt, { reviews });
  for (const job of jobs) {
    if (state === "rejected") refuseJob(world, run, job);
    if (state === "approved") world.store.jobs.update(job, { awaiting: job.awaiting.filter((id) => id !== app.id) });
  }
  advanceAttempt(world, run);
}
