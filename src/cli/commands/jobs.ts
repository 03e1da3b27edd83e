import { JOB_STATES, type QueuedJob, type QueueState, queueState } from "../../store/queue/queue-state.ts";
import { configuredDatabase, withDatabase } from "../database.ts";

export async function showJobs({ json }: { json?: boolean }): Promise<void> {
  const queue = await withDatabase(configuredDatabase(), (db) => queueState(db, Date.now()));
  console.log(json ? JSON.stringify(queue) : render(queue));
}

function render({ jobs, backlog, parked }: QueueState): string {
  const counts = JOB_STATES.map((state) => `${jobs.filter((job) => job.state === state).length} ${state}`);
  const failed = JOB_STATES.flatMap((state) => jobs.filter((job) => job.state === state && job.error !== null));
  return [
    `Jobs: ${counts.join(", ")}, ${parked} parked. Waiting for a sweep: ${backlog}.`,
    ...failed.map(renderFailure),
    ...(failed.length > 0 ? ["To retry a thread's jobs now, comment /countersign on it."] : []),
  ].join("\n\n");
}

function renderFailure({ key, repository, state, attempts, dueAt, error }: QueuedJob): string {
  const subject = [repository, ...key.split("/").slice(1)].filter(Boolean).join(" ");
  return `${state}: ${subject}\n  ${error}\n  Failures: ${attempts}. Next try: ${new Date(dueAt).toISOString()}.`;
}
