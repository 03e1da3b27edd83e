import type { Account } from "../accounts.ts";
import { found, HttpError } from "../http-error.ts";
import { emit } from "../model/emit.ts";
import { requireThreadRole } from "../model/permissions.ts";
import { dispatchPayload } from "../payloads/run-payload.ts";
import type { JobPlan, RunRecord, WorkflowRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { startAttempt } from "./attempts.ts";
import { listWorkflows } from "./list-workflows.ts";
import { readWorkflow, type WorkflowFile } from "./read-workflow.ts";
import { resolveInputs } from "./resolve-inputs.ts";

export async function dispatchWorkflow(
  world: World,
  repo: Repository,
  actor: Account,
  workflow: WorkflowRecord,
  request: { ref: string; inputs: Record<string, string> },
): Promise<RunRecord> {
  requireThreadRole(repo, actor, "write");
  const { git } = repo;
  const ref = ["", "refs/heads/", "refs/tags/"]
    .map((prefix) => prefix + request.ref)
    .find((name) => /^refs\/(heads|tags)\//.test(name) && git.refs.has(name));
  const commit = ref && (await git.resolveCommit(ref));
  if (!ref || !commit) throw new HttpError(422, `No ref found for: ${request.ref}`);
  const file = await readWorkflow(git, commit.tree, workflow.path);
  if (file?.on.workflow_dispatch === undefined) {
    throw new HttpError(422, "Workflow does not have 'workflow_dispatch' trigger");
  }
  const inputs = resolveInputs(world, file.on.workflow_dispatch?.inputs ?? {}, request.inputs);
  const run = addRun(world, repo, workflow, file, { ref, commit, actor, inputs });
  const told = Object.entries(inputs).filter(([key]) => world.quirks.dispatchWebhookHasDefaults || request.inputs[key]);
  emit(world, repo, actor, "workflow_dispatch", dispatchPayload(run, Object.fromEntries(told)));
  startAttempt(world, repo, actor, run);
  return run;
}

/** The run that a push of this ref starts. It is the caller who says that the workflow's filters let it. */
export async function runForPush(
  world: World,
  repo: Repository,
  actor: Account,
  path: string,
  ref: string,
): Promise<RunRecord> {
  const commit = found(await repo.git.resolveCommit(ref));
  const workflow = found((await listWorkflows(world, repo)).find((one) => one.path === path));
  const file = found(await readWorkflow(repo.git, commit.tree, path));
  const run = addRun(world, repo, workflow, file, { event: "push", ref, commit, actor, inputs: {} });
  startAttempt(world, repo, actor, run);
  return run;
}

function addRun(
  world: World,
  { record }: Repository,
  workflow: WorkflowRecord,
  file: WorkflowFile,
  start: Pick<RunRecord, "event" | "ref" | "commit" | "actor" | "inputs">,
): RunRecord {
  const name = file.name ?? workflow.path;
  return world.store.runs.add({
    ...start,
    repository: record.id,
    workflow: { ...workflow, name },
    number: world.store.runs.of(record.id).filter((other) => other.workflow.id === workflow.id).length + 1,
    title: interpolate(file["run-name"] ?? name, start.inputs),
    jobs: planJobs(file, start.inputs),
    createdAt: world.timestamp(),
  });
}

function planJobs(file: WorkflowFile, inputs: RunRecord["inputs"]): JobPlan[] {
  return Object.entries(file.jobs).map(([key, job]) => {
    const permissions = job.permissions ?? file.permissions;
    return {
      key,
      name: interpolate(job.name ?? key, inputs),
      needs: job.needs,
      environment: interpolate(job.environment ?? "", inputs) || undefined,
      idToken: typeof permissions === "string" ? permissions === "write-all" : permissions?.["id-token"] === "write",
    };
  });
}

/** Fills in references to inputs. Any other expression stays as it is written. */
function interpolate(text: string, inputs: RunRecord["inputs"]): string {
  return text.replace(/\$\{\{\s*(?:github\.event\.)?inputs\.([\w-]+)\s*\}\}/g, (_, name) => String(inputs[name] ?? ""));
}
