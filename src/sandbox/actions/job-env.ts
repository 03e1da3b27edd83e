import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { HttpError } from "../http-error.ts";
import { eventContext } from "../model/emit.ts";
import { dispatchPayload } from "../payloads/run-payload.ts";
import type { World } from "../world.ts";
import { idTokenClaims, issuerOf, requestTokenOf } from "./id-tokens.ts";
import { getJob, type Run, refOfRun } from "./runs.ts";

const SHARED_CLAIMS =
  "actor actor_id event_name ref ref_protected ref_type repository repository_id repository_owner " +
  "repository_owner_id run_attempt run_id run_number sha workflow workflow_ref workflow_sha";

/** The variables that a step of a running job sees. The files that they name exist. */
export function jobEnv(world: World, run: Run, key?: string): Record<string, string> {
  const { repo, record, attempt } = run;
  const job = getJob(world, run, key);
  if (job.status !== "in_progress") {
    throw new HttpError(409, `Job ${job.key} of run ${record.id} is ${job.conclusion ?? job.status}, so no step runs.`);
  }
  const folder = join(world.dataDir, "jobs", String(job.id));
  mkdirSync(folder, { recursive: true });
  const file = (name: string, content = ""): string => {
    writeFileSync(join(folder, name), content, { flag: content ? "w" : "a" });
    return join(folder, name);
  };
  const event = { ...eventContext(world, repo, record.actor), ...dispatchPayload(record, record.inputs) };
  const claims = idTokenClaims(world, run, job);
  return {
    ...Object.fromEntries(SHARED_CLAIMS.split(" ").map((name) => [`GITHUB_${name.toUpperCase()}`, claims[name]])),
    CI: "true",
    GITHUB_ACTIONS: "true",
    GITHUB_JOB: job.key,
    GITHUB_REF_NAME: refOfRun(record).name,
    GITHUB_TRIGGERING_ACTOR: attempt.triggeredBy.login,
    GITHUB_SERVER_URL: world.web,
    GITHUB_API_URL: world.api,
    GITHUB_GRAPHQL_URL: `${world.web}/api/graphql`,
    GITHUB_EVENT_PATH: file("event.json", JSON.stringify(event)),
    GITHUB_ENV: file("env"),
    GITHUB_OUTPUT: file("output"),
    GITHUB_STATE: file("state"),
    GITHUB_STEP_SUMMARY: file("summary.md"),
    RUNNER_TEMP: folder,
    ...(job.idToken && {
      ACTIONS_ID_TOKEN_REQUEST_URL: `${issuerOf(world)}/jobs/${job.id}?api-version=2.0`,
      ACTIONS_ID_TOKEN_REQUEST_TOKEN: requestTokenOf(world, job),
    }),
  };
}
