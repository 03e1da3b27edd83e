import { z } from "zod";
import { unless } from "../core/errors.ts";
import { type Digest, Oid } from "../core/ids.ts";
import { inBatches } from "../core/lists.ts";
import { GITHUB_ACTIONS } from "../core/policy/fields.ts";
import type { CheckRun } from "../core/verdict/proofs.ts";
import { readReport } from "../core/verdict/report.ts";
import {
  buttonOf,
  type CheckOutput,
  checkRunName,
  OTHER_BASE_CHECK,
  type Place,
  REQUIRED_CHECK,
} from "../core/verdict/standing.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./objects.ts";
import { listIn, nodes, text, timestamp } from "./shapes.ts";

/**
 * A new run, since a completed one cannot be reopened, unless the last is still `unfinished`. `at` is when GitHub took it,
 * by GitHub's clock.
 */
export async function writeCheck(
  github: RepositoryConnection,
  place: Place,
  output: CheckOutput,
  unfinished = 0,
): Promise<{ id: number; at: number }> {
  const { conclusion, title, summary, text, detailsUrl, shows, button } = output;
  const description = shows && `Approve ${shows.digest.slice(0, 16)}@${shows.revision}`;
  const run = {
    name: checkRunName(place),
    ...(conclusion ? { status: "completed", conclusion } : { status: "in_progress" }),
    details_url: detailsUrl,
    external_id: shows && `${shows.digest}@${shows.revision}`,
    actions: button && shows ? [{ ...buttonOf(button), description }] : undefined,
    output: { title, summary, text },
  };
  const update = { ...run, check_run_id: unfinished };
  // It may have been deleted, or have gone stale.
  const updated =
    unfinished > 0 &&
    (await unless([404, 422], github.send("PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}", update, created)));
  const { data, at } =
    updated ||
    (await github.send("POST /repos/{owner}/{repo}/check-runs", { ...run, head_sha: place.commit }, created));
  return { id: data.id, at };
}

/** Every run of an app's check on a commit. `filter=latest` goes by completion, and could hide a re-run that is under way. */
function listRuns<T>(
  github: RepositoryConnection,
  commit: Oid,
  name: string,
  app: number,
  run: z.ZodType<T>,
): Promise<T[]> {
  const route = "GET /repos/{owner}/{repo}/commits/{ref}/check-runs";
  const query = { ref: commit, check_name: name, app_id: app, filter: "all" };
  return github.list(route, query, listIn("check_runs", run), EVERY_PAGE);
}

const created = z.object({ id: z.number() });
const shownRun = z.object({ id: z.number(), external_id: text, output: z.object({ title: text, summary: text }) });

/** Rewrites the summary of each of the App's runs at a place that shows one of these digests, and takes its button away. */
export async function overwriteCheckRuns(
  github: RepositoryConnection,
  app: number,
  place: Place,
  digests: Digest[],
  rewrite: (summary: string) => string,
): Promise<void> {
  const listing = listRuns(github, place.commit, checkRunName(place), app, shownRun);
  // The commit may be gone, and its check runs with it.
  for (const { id, external_id: shown, output } of (await unless([404, 422], listing)) ?? []) {
    const summary = rewrite(output.summary);
    if (summary === output.summary || !digests.some((digest) => shown.startsWith(digest))) continue;
    const update = { check_run_id: id, output: { ...output, summary }, actions: [] };
    await unless([404], github.send("PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}", update, z.object({})));
  }
}

const AT_ONCE = 50;
const NAMES = [REQUIRED_CHECK, OTHER_BASE_CHECK];
/** The conclusions that satisfy a required check. */
const PASSING = ["SUCCESS", "NEUTRAL", "SKIPPED"];

export interface Green extends Place {
  run: number;
  /** The pull request whose verdict it shows. */
  number: number;
}

const run = z.object({ databaseId: z.number(), conclusion: z.string().nullable(), summary: text });
const suites = nodes(z.object({ checkRuns: nodes(run).nullable() })).nullish();
const suitesByAlias = z.record(z.string(), suites);

/** The places among these commits at which the App's newest check run passes. */
export async function readGreens(github: RepositoryConnection, app: number, commits: Oid[]): Promise<Green[]> {
  const fields = NAMES.map(
    (name, index) => `n${index}: checkSuites(first: 10, filterBy: { appId: ${app} }) { nodes {
      checkRuns(first: 10, filterBy: { checkName: "${name}", checkType: LATEST }) { nodes { databaseId conclusion summary } }
    } }`,
  );
  const greens: Green[] = [];
  for (const batch of inBatches(commits, AT_ONCE)) {
    const found = await queryObjects(github, batch, `{ ... on Commit { ${fields.join(" ")} } }`, suitesByAlias);
    for (const [at, commit] of batch.entries()) {
      for (const [index, name] of NAMES.entries()) {
        const runs = (found[at]?.[`n${index}`] ?? []).flatMap(({ checkRuns }) => checkRuns ?? []);
        const [newest] = runs.sort((a, b) => b.databaseId - a.databaseId);
        if (!newest || !PASSING.includes(newest.conclusion ?? "")) continue;
        greens.push({ commit, name, run: newest.databaseId, number: readReport(newest.summary)?.thread ?? 0 });
      }
    }
  }
  return greens;
}

const checkRun = z.object({
  id: z.number(),
  name: z.string(),
  head_sha: Oid,
  status: z.string(),
  conclusion: z.string().nullable(),
  started_at: timestamp.nullish(),
  completed_at: timestamp.nullish(),
  check_suite: z.object({ id: z.number() }).nullable(),
  app: z.object({ id: z.number(), slug: z.string().optional() }).nullable(),
});

/** Newest first. */
export async function readCheckRuns(
  github: RepositoryConnection,
  commit: Oid,
  check: string,
  app: number,
  asOf: number,
): Promise<CheckRun[]> {
  return (await listRuns(github, commit, check, app, checkRun))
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
