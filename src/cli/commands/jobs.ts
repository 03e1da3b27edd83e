import { openStoreToEdit } from "../../store/database/open-for-commands.ts";
import { retryFailed } from "../../store/queue/crashes.ts";
import { JOB_STATES, type QueuedJob, type QueueState, queueState } from "../../store/queue/queue-state.ts";
import { configuredDatabase, withDatabase } from "../database.ts";

export async function showJobs({ json, retry }: { json?: boolean; retry?: boolean }): Promise<void> {
  if (retry) {
    const { db, close } = await openStoreToEdit(configuredDatabase());
    const count = await retryFailed(db, Date.now()).finally(close);
    if (!json) return console.log(`Jobs to be tried again: ${count}.`);
  }
  const queue = await withDatabase(configuredDatabase(), (db) => queueState(db, Date.now()));
  console.log(json ? JSON.stringify(queue) : render(queue));
}

function render({ jobs, backlog, parked }: QueueState): string {
  const counts = JOB_STATES.map((state) => `${jobs.filter((job) => job.state === state).length} ${state}`);
  const failed = JOB_STATES.flatMap((state) => jobs.filter((job) => job.state === state && job.error !== null));
  return [
    `Jobs: ${counts.join(", ")}, ${parked} parked. Waiting for a sweep: ${backlog}.`,
    ...failed.map(renderFailure),
    ...(failed.length > 0
      ? ["To retry a thread's jobs now, comment /countersign on it. `countersign jobs --retry` retries all."]
      : []),
  ].join("\n\n");
}

function renderFailure({ key, repository, state, attempts, crashes, dueAt, error }: QueuedJob): string {
  const subject = [repository, ...key.split("/").slice(1)].filter(Boolean).join(" ");
  const count = crashes > 0 ? `Crashes: ${crashes}` : `Failures: ${attempts}`;
  const next = dueAt === null ? "when someone asks" : new Date(dueAt).toISOString();
  return `${state}: ${subject}\n  ${error}\n  ${count}. Next try: ${next}.`;
}
