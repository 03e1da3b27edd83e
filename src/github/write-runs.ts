import { z } from "zod";
import type { DispatchAction } from "../core/action.ts";
import { WORKFLOWS } from "../core/workflow.ts";
import type { RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";

/** The run's id, or null from a GitHub Enterprise Server that does not tell it. */
export async function sendDispatch(
  github: RepositoryConnection,
  { workflow, ref, inputs }: DispatchAction,
): Promise<number | null> {
  const reply = await github.rest(
    "POST /repos/{owner}/{repo}/actions/workflows/{workflow_id}/dispatches",
    { workflow_id: workflow.slice(WORKFLOWS.length), ref, inputs, return_run_details: true },
    z.object({ workflow_run_id: z.number() }).nullable(),
  );
  return reply?.workflow_run_id ?? null;
}

/** False if the run is over. */
export async function cancelRun(github: RepositoryConnection, run: number): Promise<boolean> {
  const route = "POST /repos/{owner}/{repo}/actions/runs/{run_id}/cancel";
  return (await unless([404, 409], github.send(route, { run_id: run }, z.unknown()))) !== null;
}

/** Does nothing if the run no longer waits for that environment. */
export async function reviewDeployment(
  github: RepositoryConnection,
  run: number,
  environment: string,
  review: { state: "approved" | "rejected"; comment: string },
): Promise<void> {
  const route = "POST /repos/{owner}/{repo}/actions/runs/{run_id}/deployment_protection_rule";
  await unless([404, 422], github.send(route, { run_id: run, environment_name: environment, ...review }, z.unknown()));
}
