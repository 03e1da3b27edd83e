import { z } from "zod";
import { type Account, Oid } from "../core/ids.ts";
import { WORKFLOWS } from "../core/workflow.ts";
import type { RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";
import { restAccount, timestamp } from "./shapes.ts";

/** A workflow run's latest attempt, as GitHub has it now. */
export interface LiveRun {
  run: number;
  attempt: number;
  event: string;
  workflow: string;
  branch: string | null;
  commit: Oid;
  status: string | null;
  conclusion: string | null;
  createdAt: number;
  /** Who started the first attempt, and who started this one. */
  actor: Account;
  trigger: Account;
}

const run = z
  .object({
    id: z.number(),
    run_attempt: z.number(),
    event: z.string(),
    path: z.string(),
    head_branch: z.string().nullable(),
    head_sha: Oid,
    status: z.string().nullable(),
    conclusion: z.string().nullable(),
    created_at: timestamp,
    actor: restAccount,
    triggering_actor: restAccount,
  })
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
      actor: one.actor,
      trigger: one.triggering_actor,
    }),
  );

/** GitHub sometimes puts the repository before a workflow's path, and `@ref` after it. */
export function workflowPath(text: string): string {
  return /\.github\/workflows\/[^/]+?\.ya?ml(?=@|$)/.exec(text)?.[0] ?? text;
}

export function readRun(github: RepositoryConnection, id: number): Promise<LiveRun | null> {
  return unless([404], github.rest("GET /repos/{owner}/{repo}/actions/runs/{run_id}", { run_id: id }, run));
}

/** The ids of the newest runs that this login dispatched. */
export async function readDispatchedRuns(
  github: RepositoryConnection,
  workflow: string,
  login: string,
): Promise<number[]> {
  const runs = await unless(
    [404],
    github.rest(
      "GET /repos/{owner}/{repo}/actions/workflows/{workflow_id}/runs",
      { workflow_id: workflow.slice(WORKFLOWS.length), event: "workflow_dispatch", actor: login, per_page: 20 },
      z.object({ workflow_runs: z.array(run) }),
    ),
  );
  return (runs?.workflow_runs ?? []).filter(({ actor }) => actor.login === login).map((one) => one.run);
}
