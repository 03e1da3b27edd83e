import { z } from "zod";
import { hasJob } from "../core/action/workflow.ts";
import { Oid } from "../core/ids.ts";
import type { Obligation, Setback } from "../core/policy/contract.ts";
import { GITHUB_ACTIONS } from "../core/policy/fields.ts";
import type { Facts } from "../core/verdict/decide.ts";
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

interface CheckRun {
  id: number;
  suite: number | null;
  byActions: boolean;
  startedAt: number;
  result: string;
}

/** By workflow. A check run whose suite is of no known run stands under that suite. */
type Results = Map<number | string, string[]>;

/**
 * How each obligation's check, from its app, on exactly this commit, stood at the time `asOf`. Where several workflows
 * have that check, this is the worst of their results. An `execution` does not wait for the jobs that a dispatched run
 * has yet to create, since that run may be waiting for it. Anyone who can write can delete a run, so a check run that
 * held an obligation open `earlier` goes on doing so if it vanishes.
 */
export async function readProofs(
  github: RepositoryConnection,
  commit: Oid,
  obligations: Obligation[],
  asOf = Number.POSITIVE_INFINITY,
  execution = false,
  earlier: Setback[] = [],
): Promise<{ proofs: Facts["proofs"]; setbacks: Setback[] }> {
  const proofs: Facts["proofs"] = [];
  const setbacks: Setback[] = [];
  let runs: CommitRun[] | undefined;
  for (const { check, app } of obligations) {
    const found = await readCheckRuns(github, commit, check, app, asOf);
    const known = earlier.filter((one) => one.commit === commit && one.check === check && one.app === app);
    const deleted = known.filter(({ run }) => !found.some(({ id }) => id === run));
    const [newest] = found;
    setbacks.push(...deleted);
    if (!newest) continue;
    let { result } = newest;
    // A workflow's newest check run is all that it takes to leave an obligation open.
    if (newest.byActions && result === "success") {
      runs ??= await readCommitRuns(github, commit, asOf);
      const results = await resultsOf(github, found, runs);
      const awaited = runs.filter(({ startedAt, dispatched }) => startedAt <= asOf && !(execution && dispatched));
      for (const run of await yetToReport(github, commit, check, found, awaited, results))
        results.set(run.workflow, [run.result]);
      result = [...results.values()].flat().find((one) => one !== "success") ?? result;
    }
    for (const { id: run } of result === "success" ? [] : found.filter((one) => one.result !== "success"))
      setbacks.push({ commit, check, app, run });
    proofs.push({ check, app, result: result === "success" && deleted.length > 0 ? "deleted" : result });
  }
  return { proofs, setbacks };
}

/** Newest first. */
async function readCheckRuns(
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

/** Each workflow's newest check run, with those of the same attempt: jobs can share a name, as in a matrix. */
async function resultsOf(github: RepositoryConnection, found: CheckRun[], runs: CommitRun[]): Promise<Results> {
  const results: Results = new Map();
  for (const newest of found) {
    const run = runs.find(({ suite }) => suite === newest.suite);
    const key = run?.workflow ?? `suite/${newest.suite}`;
    if (results.has(key)) continue;
    const doubtful = found.filter(
      ({ id, suite, result }) => suite === newest.suite && id < newest.id && result !== "success",
    );
    const current = run && doubtful.length > 0 ? await readJobChecks(github, run.id) : [];
    results.set(
      key,
      [newest, ...doubtful.filter(({ id }) => current.includes(id))].map(({ result }) => result),
    );
  }
  return results;
}

/**
 * A job has no check run while its run is queued or the jobs that it needs are running, and never gets one if the run
 * ends first. These are the workflows' newest runs that owe one.
 */
async function yetToReport(
  github: RepositoryConnection,
  commit: Oid,
  check: string,
  found: CheckRun[],
  runs: CommitRun[],
  reported: Results,
): Promise<CommitRun[]> {
  const silent = [...new Map(runs.toReversed().map((run) => [run.workflow, run])).values()]
    .filter(({ result, done, workflow }) => result !== "success" && !(done && reported.has(workflow)))
    .filter(
      (run) =>
        !found.some(({ suite, startedAt }) => suite === run.suite && (!run.repeated || startedAt >= run.startedAt)),
    );
  const unknown = silent.filter(({ workflow }) => !reported.has(workflow));
  const texts = await readWorkflowTexts(
    github,
    commit,
    unknown.map(({ path }) => path),
  );
  return silent.filter((run) => {
    if (reported.has(run.workflow)) return true;
    const text = texts[unknown.indexOf(run)];
    const answer = typeof text === "string" ? hasJob(text, check) : "maybe";
    // Only a run that was left to end by itself shows that it has no such job.
    return answer === "yes" || (answer === "maybe" && (!run.done || run.result === "cancelled"));
  });
}

const MAX_TEXT = 512 * 1024;

/** The latest attempt of a workflow's run on some commit. */
interface CommitRun {
  id: number;
  workflow: number;
  path: string;
  dispatched: boolean;
  /** The check suite that holds its jobs' check runs, those of earlier attempts too. */
  suite: number | undefined;
  repeated: boolean;
  startedAt: number;
  done: boolean;
  /** Its conclusion once it is done, and its status until then. */
  result: string;
}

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
async function readCommitRuns(github: RepositoryConnection, commit: Oid, asOf: number): Promise<CommitRun[]> {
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
function readJobChecks(github: RepositoryConnection, id: number): Promise<number[]> {
  const schema = z
    .object({ jobs: z.array(z.object({ check_run_url: z.string() })) })
    .transform(({ jobs }) => jobs.map(({ check_run_url: url }) => Number(url.split("/").at(-1))));
  return github.list("GET /repos/{owner}/{repo}/actions/runs/{run_id}/jobs", { run_id: id }, schema, EVERY_PAGE);
}

/**
 * Each workflow's text at the commit. A pull request also runs those that only its base has, so failing that the default
 * branch's. Null for those past what is worth parsing in one pass.
 */
async function readWorkflowTexts(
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
