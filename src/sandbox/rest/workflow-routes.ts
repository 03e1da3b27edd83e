import { basename } from "node:path/posix";
import { z } from "zod";
import { dispatchWorkflow } from "../actions/dispatch-workflow.ts";
import { listWorkflows } from "../actions/list-workflows.ts";
import { found, HttpError } from "../http-error.ts";
import { workflowPayload } from "../payloads/run-payload.ts";
import { apiUrl, webUrl } from "../payloads/urls.ts";
import type { WorkflowRecord } from "../store/records.ts";
import type { Call, Routes } from "./call.ts";
import { countedReply } from "./paginate.ts";
import { listRuns } from "./run-routes.ts";

const ALWAYS_DETAILS_FROM = "2026-03-10";

const Dispatch = z.object({
  ref: z.string(),
  inputs: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()]).transform(String)).default({}),
  return_run_details: z.boolean().optional(),
});

export const workflowRoutes: Routes = {
  "GET /repos/:owner/:repo/actions/workflows": async (call) => {
    const { world, repo } = call;
    return countedReply(call, "workflows", await listWorkflows(world, repo), (w) => workflowPayload(world, repo, w));
  },

  "GET /repos/:owner/:repo/actions/workflows/:workflow": async (call) => ({
    status: 200,
    body: workflowPayload(call.world, call.repo, await workflowOf(call)),
  }),

  "GET /repos/:owner/:repo/actions/workflows/:workflow/runs": async (call) =>
    listRuns(call, (await workflowOf(call)).id),

  "POST /repos/:owner/:repo/actions/workflows/:workflow/dispatches": async (call) => {
    const { world, repo, actor } = call;
    const request = call.body(Dispatch);
    if (request.return_run_details !== undefined && !world.quirks.dispatchTakesRunDetails)
      throw new HttpError(422, 'Invalid request.\n\n"return_run_details" is not a permitted key.');
    const { id } = await dispatchWorkflow(world, repo, actor, await workflowOf(call), request);
    if (!request.return_run_details && (call.request.apiVersion ?? "") < ALWAYS_DETAILS_FROM) return { status: 204 };
    const path = `/actions/runs/${id}`;
    const body = { workflow_run_id: id, run_url: apiUrl(world, repo, path), html_url: webUrl(world, repo, path) };
    return { status: 200, body };
  },
};

async function workflowOf(call: Call): Promise<WorkflowRecord> {
  const workflows = await listWorkflows(call.world, call.repo);
  return found(workflows.find(({ id, path }) => [String(id), path, basename(path)].includes(call.param("workflow"))));
}
