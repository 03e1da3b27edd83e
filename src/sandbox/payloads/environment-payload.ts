import { CI_APP } from "../accounts.ts";
import { type Run, refOfRun } from "../actions/runs.ts";
import type { EnvironmentRecord, JobRecord, ProtectionRuleRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { appPayload } from "./app-payload.ts";
import { nodeId } from "./node-id.ts";
import { apiUrl, webUrl } from "./urls.ts";
import { userPayload } from "./user-payload.ts";

export function environmentPayload(world: World, repo: Repository, environment: EnvironmentRecord): object {
  const { id, name, protectedBranchesOnly, createdAt } = environment;
  return {
    id,
    node_id: nodeId("Environment", id),
    name,
    url: apiUrl(world, repo, `/environments/${encodeURIComponent(name)}`),
    html_url: webUrl(world, repo, "/actions"),
    created_at: createdAt,
    updated_at: createdAt,
    deployment_branch_policy: protectedBranchesOnly
      ? { protected_branches: true, custom_branch_policies: false }
      : null,
  };
}

export function protectionRulePayload(world: World, { id, app }: ProtectionRuleRecord): object {
  return {
    id,
    node_id: nodeId("Gate", id),
    enabled: true,
    app: { ...app, node_id: nodeId("App", app.id), integration_url: `${world.api}/apps/${app.slug}` },
  };
}

export function protectionRequestPayload(world: World, { repo, record, attempt }: Run, job: JobRecord): object {
  const url = apiUrl(world, repo, `/deployments/${job.id}`);
  return {
    action: "requested",
    environment: job.environment,
    event: record.event ?? "workflow_dispatch",
    deployment_callback_url: apiUrl(world, repo, `/actions/runs/${record.id}/deployment_protection_rule`),
    pull_requests: [],
    deployment: {
      id: job.id,
      node_id: nodeId("Deployment", job.id),
      url,
      statuses_url: `${url}/statuses`,
      repository_url: apiUrl(world, repo),
      sha: record.commit.oid,
      ref: refOfRun(record).name,
      task: "deploy",
      payload: {},
      environment: job.environment,
      original_environment: job.environment,
      description: null,
      creator: userPayload(world, attempt.triggeredBy),
      performed_via_github_app: appPayload(world, CI_APP),
      created_at: attempt.startedAt,
      updated_at: attempt.startedAt,
    },
  };
}
