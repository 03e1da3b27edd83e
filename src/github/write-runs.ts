import { z } from "zod";
import type { DispatchAction } from "../core/action/action.ts";
import { WORKFLOWS } from "../core/action/workflow.ts";
import { GitHubError, unless } from "../core/errors.ts";
import type { RepositoryConnection } from "./connection.ts";

/** The run's id, or null from a GitHub Enterprise Server that does not tell it. */
export async function sendDispatch(
  github: RepositoryConnection,
  { workflow, ref, inputs }: DispatchAction,
): Promise<number | null> {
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
