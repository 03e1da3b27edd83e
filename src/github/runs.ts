import { z } from "zod";
import type { DispatchAction } from "../core/action/action.ts";
import { WORKFLOWS } from "../core/action/workflow.ts";
import { GitHubError, unless } from "../core/errors.ts";
import { type Account, Oid } from "../core/ids.ts";
import type { LiveRun } from "../core/run/run.ts";
import type { Attempt } from "../core/thread/state.ts";
import type { CommitRun } from "../core/verdict/proofs.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { listIn, restAccount, timestamp } from "./shapes.ts";

const RUNS = "GET /repos/{owner}/{repo}/actions/runs";
const PAGE = 25;
/** GitHub lists no more runs than this. */
const MAX_LISTED = 1000;

/** What GitHub shows in place of an account that is gone. */
const GHOST: Account = { id: 10137, login: "ghost", bot: false };

const anyRun = z.object({
  id: z.number(),
  run_attempt: z.number().default(1),
  event: z.string(),
  path: z.string(),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  created_at: timestamp,
  updated_at: timestamp,
});
const actors = z.object({ actor: restAccount.nullish(), triggering_actor: restAccount.nullish() });

const run = anyRun
  .extend({ ...actors.shape, head_branch: z.string().nullable(), head_sha: Oid, run_started_at: timestamp.nullish() })
  .transform(
    (one): LiveRun => ({
      run: one.id,
      attempt: one.run_attempt,
      event: one.event,
      workflow: workflowPath(one.path),
      branch: one.head_branch,
      commit: one.head_sha,
      status: one.status,
      conclusion: one.conclusion,
      createdAt: one.created_at,
      startedAt: one.run_started_at ?? one.created_at,
      updatedAt: one.updated_at,
      actor: one.actor ?? GHOST,
      trigger: one.triggering_actor ?? one.actor ?? GHOST,
      unattributed: !one.actor || (!one.triggering_actor && one.run_attempt > 1),
    }),
  );

const runList = listIn("workflow_runs", run);

/** GitHub sometimes puts the repository before a workflow's path, and `@ref` after it. */
export function workflowPath(text: string): string {
  return /\.github\/workflows\/[^/]+?\.ya?ml(?=@|$)/.exec(text)?.[0] ?? text;
}

export function readRun(github: RepositoryConnection, id: number): Promise<LiveRun | null> {
  return github.find(`${RUNS}/{run_id}`, { run_id: id }, run);
}

export function readAttempt(github: RepositoryConnection, at: Attempt): Promise<LiveRun | null> {
  return github.find(`${RUNS}/{run_id}/attempts/{attempt_number}`, { run_id: at.run, attempt_number: at.attempt }, run);
}

/** The newest dispatched runs, and older ones back to those that were created before `since`. */
export async function readRecentRuns(github: RepositoryConnection, since: number): Promise<LiveRun[]> {
  const runs: LiveRun[] = [];
  for (let page = 1; page <= MAX_LISTED / PAGE; page++) {
    const parameters = { event: "workflow_dispatch", exclude_pull_requests: true, per_page: PAGE, page };
    runs.push(...((await github.find(RUNS, parameters, runList)) ?? []));
    if (runs.length < page * PAGE || (runs.at(-1)?.createdAt ?? 0) < since) break;
  }
  return runs;
}

/** The environments that hold a job of this run, whichever rule they wait for. */
export async function readWaitingEnvironments(github: RepositoryConnection, id: number): Promise<string[]> {
  const schema = z.array(z.object({ environment: z.object({ name: z.string().optional() }) }));
  const pending = await github.find(`${RUNS}/{run_id}/pending_deployments`, { run_id: id }, schema);
  return (pending ?? []).flatMap(({ environment }) => environment.name ?? []);
}

/** The ids of the newest runs that this login dispatched. */
export async function readDispatchedRuns(
  github: RepositoryConnection,
  workflow: string,
  login: string,
): Promise<number[]> {
  const route = "GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}/runs";
  const filter = { workflow_id: workflow.slice(WORKFLOWS.length), event: "workflow_dispatch", actor: login };
  const runs = await github.find(route, { ...filter, per_page: 20 }, runList);
  return (runs ?? []).filter(({ actor }) => actor.login === login).map((one) => one.run);
}

/** The run's id, or null from a GitHub Enterprise Server that does not tell it. */
export async function sendDispatch(github: RepositoryConnection, action: DispatchAction): Promise<number | null> {
  const { workflow, ref, inputs } = action;
  const send = (details: object): Promise<{ workflow_run_id: number } | null> =>
    github.rest(
      "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches",
      { workflow_id: workflow.slice(WORKFLOWS.length), ref, inputs, ...details },
      z.object({ workflow_run_id: z.number() }).nullable(),
    );
  const reply = await send({ return_run_details: true }).catch((error: unknown) => {
    if (!refusesRunDetails(error)) throw error;
    return send({});
  });
  return reply?.workflow_run_id ?? null;
}

/** Versions up to 3.19 refuse the whole request for that key, so nothing has started. */
function refusesRunDetails(error: unknown): boolean {
  return error instanceof GitHubError && error.status === 422 && String(error.cause).includes("return_run_details");
}

/** False if the run is over. `force-cancel` also ends what runs under `if: always()`, which outlives a `cancel`. */
export async function cancelRun(
  github: RepositoryConnection,
  run: number,
  how: "cancel" | "force-cancel" = "cancel",
): Promise<boolean> {
  const route = `POST /repos/{owner}/{repo}/actions/runs/{run_id}/${how}`;
  return (await unless([404, 409], github.send(route, { run_id: run }, z.unknown()))) !== null;
}

/** False, with nothing done, if the run does not wait for this App's rule on that environment. */
export async function reviewDeployment(
  github: RepositoryConnection,
  run: number,
  environment: string,
  review: { state: "approved" | "rejected"; comment: string },
): Promise<boolean> {
  const route = "POST /repos/{owner}/{repo}/actions/runs/{run_id}/deployment_protection_rule";
  const parameters = { run_id: run, environment_name: environment, ...review };
  return (await unless([404, 422], github.send(route, parameters, z.unknown()))) !== null;
}

/** Who started or repeated the latest hundred dispatched runs. */
export async function readDispatchers(github: RepositoryConnection): Promise<Account[]> {
  const runs = await github.rest(RUNS, { event: "workflow_dispatch", per_page: 100 }, listIn("workflow_runs", actors));
  return runs.flatMap((run) => [run.actor ?? [], run.triggering_actor ?? []].flat());
}

const commitRun = anyRun.extend({
  workflow_id: z.number(),
  check_suite_id: z.number().optional(),
  run_started_at: timestamp.optional(),
});

/** The runs on a commit as they stood at the time `asOf`, the last to start first. */
export async function readCommitRuns(github: RepositoryConnection, commit: Oid, asOf: number): Promise<CommitRun[]> {
  return (await github.list(RUNS, { head_sha: commit }, listIn("workflow_runs", commitRun), EVERY_PAGE))
    .map((one): CommitRun => {
      const status = one.status === "completed" && one.updated_at > asOf ? "in_progress" : (one.status ?? "queued");
      return {
        id: one.id,
        workflow: one.workflow_id,
        path: one.path.replace(/(\.ya?ml)@.*/s, "$1"),
        dispatched: one.event === "workflow_dispatch",
        suite: one.check_suite_id,
        repeated: one.run_attempt > 1,
        startedAt: one.run_started_at ?? one.created_at,
        done: status === "completed",
        result: (status === "completed" && one.conclusion) || status,
      };
    })
    .sort((a, b) => b.startedAt - a.startedAt || b.id - a.id);
}

/** The ids of the check runs of a run's latest attempt. */
export function readJobChecks(github: RepositoryConnection, run: number): Promise<number[]> {
  const id = z.object({ check_run_url: z.string() }).transform((job) => Number(job.check_run_url.split("/").at(-1)));
  return github.list(`${RUNS}/{run_id}/jobs`, { run_id: run }, listIn("jobs", id), EVERY_PAGE);
}
