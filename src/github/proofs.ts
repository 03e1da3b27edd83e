import { z } from "zod";
import { Oid } from "../core/ids.ts";
import { GITHUB_ACTIONS } from "../core/policy/fields.ts";
import type { CheckRun, CommitRun } from "../core/verdict/proofs.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./objects.ts";
import { timestamp } from "./shapes.ts";

const checkRuns = z
  .object({
    check_runs: z.array(
      z.object({
        id: z.number(),
        name: z.string(),
        head_sha: Oid,
        status: z.string(),
        conclusion: z.string().nullable(),
        started_at: timestamp.nullish(),
        completed_at: timestamp.nullish(),
        check_suite: z.object({ id: z.number() }).nullable(),
        app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
      }),
    ),
  })
  .transform(({ check_runs }) => check_runs);

/** Newest first. */
export async function readCheckRuns(
  github: RepositoryConnection,
  commit: Oid,
  check: string,
  app: number,
  asOf: number,
): Promise<CheckRun[]> {
  const found = await github.list(
    "GET /repos/{owner}/{repo}/commits/{ref}/check-runs",
    // `filter=latest` goes by completion, and could hide a re-run that is under way.
    { ref: commit, check_name: check, app_id: app, filter: "all" },
    checkRuns,
    EVERY_PAGE,
  );
  return found
    .filter((run) => run.name === check && run.app?.id === app && run.head_sha === commit)
    .map((run): CheckRun => {
      const status = (run.completed_at ?? 0) > asOf ? "in_progress" : run.status;
      return {
        id: run.id,
        suite: run.check_suite?.id ?? null,
        // Each GitHub Enterprise Server gives that app an id of its own.
        byActions: app === GITHUB_ACTIONS || run.app?.slug === "github-actions",
        startedAt: run.started_at ?? 0,
        result: (status === "completed" && run.conclusion) || status,
      };
    })
    .filter(({ startedAt }) => startedAt <= asOf)
    .sort((a, b) => b.id - a.id);
}

const MAX_TEXT = 512 * 1024;

const run = z.object({
  id: z.number(),
  workflow_id: z.number(),
  path: z.string(),
  event: z.string(),
  check_suite_id: z.number().optional(),
  run_attempt: z.number().default(1),
  status: z.string().nullable(),
  conclusion: z.string().nullable(),
  created_at: timestamp,
  run_started_at: timestamp.optional(),
  updated_at: timestamp,
});

/** The runs on a commit as they stood at the time `asOf`, the last to start first. */
export async function readCommitRuns(github: RepositoryConnection, commit: Oid, asOf: number): Promise<CommitRun[]> {
  const schema = z.object({ workflow_runs: z.array(run) }).transform(({ workflow_runs }) => workflow_runs);
  const runs = await github.list("GET /repos/{owner}/{repo}/actions/runs", { head_sha: commit }, schema, EVERY_PAGE);
  return runs
    .map((one): CommitRun => {
      const status = one.status === "completed" && one.updated_at > asOf ? "in_progress" : (one.status ?? "queued");
      return {
        id: one.id,
        workflow: one.workflow_id,
        path: one.path.replace(/(\.ya?ml)@.*/s, "$1"),
        dispatched: one.event === "workflow_dispatch",
        suite: one.check_suite_id,
        repeated: one.run_attempt > 1,
        startedAt: one.run_started_at ?? one.created_at,
        done: status === "completed",
        result: (status === "completed" && one.conclusion) || status,
      };
    })
    .sort((a, b) => b.startedAt - a.startedAt || b.id - a.id);
}

/** The ids of the check runs of a run's latest attempt. */
export function readJobChecks(github: RepositoryConnection, id: number): Promise<number[]> {
  const schema = z
    .object({ jobs: z.array(z.object({ check_run_url: z.string() })) })
    .transform(({ jobs }) => jobs.map(({ check_run_url: url }) => Number(url.split("/").at(-1))));
  return github.list("GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs", { run_id: id }, schema, EVERY_PAGE);
}

/**
 * Each workflow's text at the commit. A pull request also runs those that only its base has, so failing that the default
 * branch's. Null for those past what is worth parsing in one pass.
 */
export async function readWorkflowTexts(
  github: RepositoryConnection,
  commit: Oid,
  paths: string[],
): Promise<(string | null)[]> {
  if (paths.length === 0) return [];
  const expressions = paths.flatMap((path) => [`${commit}:${path}`, `HEAD:${path}`]);
  const blobs = await queryObjects(
    github,
    expressions,
    "{ ... on Blob { text } }",
    z.object({ text: z.string().nullish() }),
  );
  let length = 0;
  return paths.map((_, index) => {
    const text = (blobs[2 * index] ?? blobs[2 * index + 1])?.text ?? "";
    length += text.length;
    return length < MAX_TEXT ? text : null;
  });
}
