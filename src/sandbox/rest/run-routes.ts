import { finishAttempt } from "../actions/attempts.ts";
import { deleteRun } from "../actions/delete-run.ts";
import { rerun } from "../actions/rerun.ts";
import { getRun, type Run, refOfRun, runOfJob } from "../actions/runs.ts";
import { found, HttpError } from "../http-error.ts";
import { requireThreadRole } from "../model/permissions.ts";
import { jobPayload, listedRunPayload } from "../payloads/run-payload.ts";
import type { JobRecord } from "../store/records.ts";
import type { Call, Reply, Routes } from "./call.ts";
import { countedReply } from "./paginate.ts";

export const runRoutes: Routes = {
  "GET /repos/:owner/:repo/actions/runs": (call) => listRuns(call),
  "GET /repos/:owner/:repo/actions/runs/:run": runReply,
  "GET /repos/:owner/:repo/actions/runs/:run/attempts/:attempt": runReply,
  "GET /repos/:owner/:repo/actions/runs/:run/jobs": jobsReply,
  "GET /repos/:owner/:repo/actions/runs/:run/attempts/:attempt/jobs": jobsReply,

  // No step runs, so none uploads anything.
  "GET /repos/:owner/:repo/actions/runs/:run/artifacts": (call) =>
    call.run && countedReply(call, "artifacts", [], Object),

  "GET /repos/:owner/:repo/actions/jobs/:id": (call) => {
    const { run, job } = jobOf(call);
    return { status: 200, body: jobPayload(call.world, run, job) };
  },

  "DELETE /repos/:owner/:repo/actions/runs/:run": (call) => {
    requireThreadRole(call.repo, call.actor, "write");
    deleteRun(call.world, call.run);
    return { status: 204 };
  },

  "POST /repos/:owner/:repo/actions/runs/:run/cancel": cancelReply,
  "POST /repos/:owner/:repo/actions/runs/:run/force-cancel": cancelReply,

  "POST /repos/:owner/:repo/actions/runs/:run/rerun": (call) => rerunReply(call, call.run, () => true),

  "POST /repos/:owner/:repo/actions/runs/:run/rerun-failed-jobs": (call) =>
    rerunReply(call, call.run, (job) => ["failure", "cancelled", "timed_out"].includes(job.conclusion ?? "")),

  "POST /repos/:owner/:repo/actions/jobs/:id/rerun": (call) => {
    const { run, job } = jobOf(call);
    return rerunReply(call, getRun(call.world, run.record.id), ({ id }) => id === job.id);
  },
};

function runReply({ world, run }: Call): Reply {
  return { status: 200, body: listedRunPayload(world, run) };
}

function cancelReply(call: Call): Reply {
  requireThreadRole(call.repo, call.actor, "write");
  finishAttempt(call.world, call.run, "cancelled");
  return { status: 202, body: {} };
}

function jobsReply(call: Call): Reply {
  const { world, run } = call;
  const attempts = call.query("filter") === "all" ? world.store.attempts.of(run.record.id) : [run.attempt];
  const jobs = attempts.flatMap(({ id }) => world.store.jobs.of(id));
  return countedReply(call, "jobs", jobs, (job) => jobPayload(world, runOfJob(world, job), job));
}

function rerunReply(call: Call, run: Run, picked: (job: JobRecord) => boolean): Reply {
  rerun(call.world, call.actor, run, picked);
  return { status: 201, body: {} };
}

function jobOf(call: Call): { run: Run; job: JobRecord } {
  const job = found(call.world.store.jobs.get(Number(call.param("id"))));
  const run = runOfJob(call.world, job);
  return found(run.repo === call.repo ? { run, job } : undefined);
}

/** The repository's runs, or one workflow's, newest first and narrowed by the query. */
export function listRuns(call: Call, workflowId?: number): Reply {
  const { world, repo } = call;
  const [from, until] = timeRange(call.query("created") ?? "*..*");
  const matches = (name: string, ...values: (string | null)[]): boolean =>
    !call.query(name) || values.includes(call.query(name) ?? "");
  const runs = world.store.runs
    .of(repo.record.id)
    .filter(({ workflow }) => workflow.id === (workflowId ?? workflow.id))
    .filter(({ createdAt }) => Date.parse(createdAt) >= from && Date.parse(createdAt) < until)
    .filter((run) => matches("event", run.event ?? "workflow_dispatch") && matches("actor", run.actor.login))
    .filter((run) => matches("branch", refOfRun(run).name) && matches("head_sha", run.commit.oid))
    .map(({ id }) => getRun(world, id))
    .filter(({ attempt }) => matches("status", attempt.status, attempt.conclusion));
  return countedReply(call, "workflow_runs", runs.reverse(), (run) => listedRunPayload(world, run));
}

/** Reads the search syntax for dates: `D`, `>D`, `>=D`, `<D`, `<=D` and `D..D`. The end is exclusive. */
function timeRange(text: string): [number, number] {
  const [, operator, rest = ""] = /^([<>]=?)?(.*)$/s.exec(text) ?? [];
  const [first = "", last = first] = rest.split("..");
  const [start, end] = [period(first)[0], period(last)[1]];
  if (operator?.startsWith(">")) return [operator === ">" ? end : start, Infinity];
  if (operator?.startsWith("<")) return [-Infinity, operator === "<" ? start : end];
  return [start, end];
}

function period(text: string): [number, number] {
  if (text === "*") return [-Infinity, Infinity];
  const start = Date.parse(/T[\d:.]+$/.test(text) ? `${text}Z` : text);
  if (!/^\d{4}-\d\d-\d\d/.test(text) || Number.isNaN(start)) throw new HttpError(422, `${text} is not a date.`);
  return [start, start + (text.includes("T") ? 1000 : 86_400_000)];
}
