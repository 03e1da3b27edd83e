import { type CheckRunRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { appPayload } from "./app-payload.ts";
import { nodeId } from "./node-id.ts";
import { apiUrl, webUrl } from "./urls.ts";

export function checkRunPayload(world: World, repo: Repository, run: CheckRunRecord): object {
  const url = apiUrl(world, repo, `/check-runs/${run.id}`);
  return {
    id: run.id,
    node_id: nodeId("CheckRun", run.id),
    name: run.name,
    head_sha: run.sha,
    external_id: run.externalId,
    url,
    html_url: webUrl(world, repo, `/runs/${run.id}`),
    details_url: run.detailsUrl ?? world.web,
    status: run.status,
    conclusion: run.conclusion,
    started_at: run.startedAt,
    completed_at: run.completedAt,
    output: { ...run.output, annotations_count: 0, annotations_url: `${url}/annotations` },
    check_suite: { id: run.suite },
    app: appPayload(world, run.app),
    pull_requests: pullsAtPayload(world, repo, run.sha),
  };
}

export function pullsAtPayload(world: World, repo: Repository, sha: string): object[] {
  return world.store.issues
    .of(repo.record.id)
    .filter(isPull)
    .filter((pull) => pull.state === "open" && pull.fork === undefined && pull.head.sha === sha)
    .map((pull) => minimalPull(world, repo, pull));
}

function minimalPull(world: World, repo: Repository, pull: PullRecord): object {
  const minimalRepo = { id: repo.record.id, name: repo.record.name, url: apiUrl(world, repo) };
  return {
    id: pull.id,
    number: pull.number,
    url: apiUrl(world, repo, `/pulls/${pull.number}`),
    head: { ...pull.head, repo: minimalRepo },
    base: { ...pull.base, repo: minimalRepo },
  };
}
