import { basename } from "node:path/posix";
import { CI_APP } from "../accounts.ts";
import { type Run, refOfRun } from "../actions/runs.ts";
import { suiteOf } from "../model/check-runs.ts";
import type { JobRecord, RunRecord, WorkflowRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { pullsAtPayload } from "./check-run-payload.ts";
import { simpleCommitPayload } from "./commit-payload.ts";
import { nodeId } from "./node-id.ts";
import { repositoryPayload } from "./repository-payload.ts";
import { apiUrl, encodePath, webUrl } from "./urls.ts";
import { userPayload } from "./user-payload.ts";

export function workflowPayload(world: World, repo: Repository, workflow: WorkflowRecord): object {
  return {
    id: workflow.id,
    node_id: nodeId("Workflow", workflow.id),
    name: workflow.name,
    path: workflow.path,
    state: "active",
    created_at: workflow.createdAt,
    updated_at: workflow.createdAt,
    url: apiUrl(world, repo, `/actions/workflows/${workflow.id}`),
    html_url: webUrl(world, repo, encodePath(`/blob/${repo.record.defaultBranch}/${workflow.path}`)),
    badge_url: webUrl(world, repo, encodePath(`/actions/workflows/${basename(workflow.path)}/badge.svg`)),
  };
}

export function dispatchPayload(run: RunRecord, inputs: RunRecord["inputs"]): object {
  return { workflow: run.workflow.path, ref: run.ref, inputs: Object.keys(inputs).length > 0 ? inputs : null };
}

export function runPayload(world: World, { repo, record, attempt }: Run): object {
  const url = apiUrl(world, repo, `/actions/runs/${record.id}`);
  const repository = repositoryPayload(world, repo);
  const suite = suiteOf(world, repo, record.commit.oid, CI_APP, record.id);
  return {
    id: record.id,
    node_id: nodeId("WorkflowRun", record.id),
    name: record.title,
    display_title: record.title,
    path: record.workflow.path,
    workflow_id: record.workflow.id,
    event: record.event ?? "workflow_dispatch",
    run_number: record.number,
    run_attempt: attempt.number,
    status: attempt.status,
    conclusion: attempt.conclusion,
    head_branch: refOfRun(record).name,
    head_sha: record.commit.oid,
    head_commit: simpleCommitPayload(record.commit),
    actor: userPayload(world, record.actor),
    triggering_actor: userPayload(world, attempt.triggeredBy),
    created_at: record.createdAt,
    run_started_at: attempt.startedAt,
    updated_at: attempt.updatedAt,
    check_suite_id: suite,
    check_suite_node_id: nodeId("CheckSuite", suite),
    pull_requests: pullsAtPayload(world, repo, record.commit.oid),
    referenced_workflows: [],
    repository,
    head_repository: repository,
    url,
    html_url: webUrl(world, repo, `/actions/runs/${record.id}`),
    ...Object.fromEntries(["jobs", "logs", "artifacts", "cancel", "rerun"].map((to) => [`${to}_url`, `${url}/${to}`])),
    check_suite_url: apiUrl(world, repo, `/check-suites/${suite}`),
    workflow_url: apiUrl(world, repo, `/actions/workflows/${record.workflow.id}`),
    previous_attempt_url: attempt.number > 1 ? `${url}/attempts/${attempt.number - 1}` : null,
  };
}

/** As the REST API gives it. A webhook is about a run that is under way, which is never an old one. */
export function listedRunPayload(world: World, run: Run): object {
  return { ...runPayload(world, run), ...(!world.quirks.runsHaveTriggeringActor && { triggering_actor: undefined }) };
}

export function jobPayload(world: World, { repo, record, attempt }: Run, job: JobRecord): object {
  return {
    id: job.id,
    node_id: nodeId("CheckRun", job.id),
    name: job.name,
    workflow_name: record.title,
    run_id: record.id,
    run_attempt: attempt.number,
    head_branch: refOfRun(record).name,
    head_sha: record.commit.oid,
    status: job.status,
    conclusion: job.conclusion,
    created_at: attempt.startedAt,
    started_at: attempt.startedAt,
    completed_at: job.completedAt,
    steps: [],
    labels: [],
    runner_id: null,
    runner_name: null,
    runner_group_id: null,
    runner_group_name: null,
    url: apiUrl(world, repo, `/actions/jobs/${job.id}`),
    html_url: webUrl(world, repo, `/runs/${job.id}`),
    run_url: apiUrl(world, repo, `/actions/runs/${record.id}`),
    check_run_url: apiUrl(world, repo, `/check-runs/${job.id}`),
  };
}
