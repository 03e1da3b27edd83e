import { z } from "zod";
import type { GitHubApp } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { checkRunsOf, createCheckRun, findCheckRun, pressCheckButton, updateCheckRun } from "../model/check-runs.ts";
import { checkRunPayload } from "../payloads/check-run-payload.ts";
import type { CheckRunRecord } from "../store/records.ts";
import { timestamp } from "../timestamp.ts";
import type { Call, Routes } from "./call.ts";
import { paginate } from "./paginate.ts";

const Time = z.iso.datetime({ offset: true }).transform((time) => timestamp(Date.parse(time)));
const Output = z.object({ title: z.string(), summary: z.string(), text: z.string().optional() });
const Button = z.object({ label: z.string().max(20), description: z.string().max(40), identifier: z.string().max(20) });
const Update = z
  .object({
    name: z.string().min(1),
    status: z.enum(["queued", "in_progress", "completed"]),
    conclusion: z.enum(["action_required", "cancelled", "failure", "neutral", "success", "skipped", "timed_out"]),
    external_id: z.string(),
    details_url: z.url(),
    started_at: Time,
    completed_at: Time,
    output: Output.partial({ title: true }),
    actions: z.array(Button).max(3),
  })
  .partial();
const NewRun = Update.extend({ name: z.string().min(1), head_sha: z.string(), output: Output.optional() });

export const checkRoutes: Routes = {
  "POST /repos/:owner/:repo/check-runs": async (call) => {
    const { world, repo } = call;
    const app = appOf(call);
    const fields = call.body(NewRun);
    const commit = await repo.git.resolveCommit(fields.head_sha);
    if (commit?.oid !== fields.head_sha) throw new HttpError(422, `No commit found for SHA: ${fields.head_sha}`);
    return { status: 201, body: checkRunPayload(world, repo, createCheckRun(world, repo, call.actor, app, fields)) };
  },

  "GET /repos/:owner/:repo/check-runs/:id": (call) => ({
    status: 200,
    body: checkRunPayload(call.world, call.repo, runOf(call)),
  }),

  // The sandbox keeps none.
  "GET /repos/:owner/:repo/check-runs/:id/annotations": (call) => runOf(call) && { status: 200, body: [] },

  "PATCH /repos/:owner/:repo/check-runs/:id": (call) => {
    const run = runOf(call);
    if (appOf(call).id !== run.app.id) throw new HttpError(403, "Only the app that made a check run can change it.");
    updateCheckRun(call.world, call.repo, call.actor, run, call.body(Update));
    return { status: 200, body: checkRunPayload(call.world, call.repo, run) };
  },

  "POST /repos/:owner/:repo/check-runs/:id/rerequest": (call) => {
    pressCheckButton(call.world, call.repo, call.actor, runOf(call));
    return { status: 201, body: {} };
  },

  "GET /repos/:owner/:repo/commits/*ref/check-runs": async (call) => {
    const { world, repo } = call;
    const commit = await repo.git.resolveCommit(call.param("ref"));
    if (!commit) throw new HttpError(422, `No commit found for SHA: ${call.param("ref")}`);
    const [appId, status] = [call.query("app_id"), call.query("status")];
    const runs = checkRunsOf(world, repo, commit.oid, {
      name: call.query("check_name"),
      appId: appId ? Number(appId) : undefined,
      latest: call.query("filter") !== "all",
    }).filter((run) => !status || run.status === status);
    const { items, headers } = paginate(call, runs);
    const check_runs = items.map((run) => checkRunPayload(world, repo, run));
    return { status: 200, headers, body: { total_count: runs.length, check_runs } };
  },
};

function appOf({ caller }: Call): GitHubApp {
  if (!caller.app || caller.account.type !== "Bot") throw new HttpError(403, "Only a GitHub App can write check runs.");
  return caller.app;
}

function runOf(call: Call): CheckRunRecord {
  return found(findCheckRun(call.world, call.repo, Number(call.param("id"))));
}
