import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { readReport } from "../core/verdict/report.ts";
import {
  APPROVE_BUTTON,
  type CheckOutput,
  checkRunName,
  OTHER_BASE_CHECK,
  type Place,
  REQUIRED_CHECK,
} from "../core/verdict/standing.ts";
import { EVERY_PAGE, type RepositoryConnection } from "./connection.ts";
import { queryObjects } from "./objects.ts";
import { nodes, text } from "./shapes.ts";

/** Always a new run, since a completed one cannot be reopened. `at` is when GitHub took it, by GitHub's clock. */
export async function writeCheck(
  github: RepositoryConnection,
  place: Place,
  output: CheckOutput,
): Promise<{ id: number; at: number }> {
  const { conclusion, title, summary, text, detailsUrl, shows, button } = output;
  const { data, at } = await github.send(
    "POST /repos/{owner}/{repo}/check-runs",
    {
      name: checkRunName(place),
      head_sha: place.commit,
      status: "completed",
      conclusion,
      details_url: detailsUrl,
      external_id: shows && `${shows.digest}@${shows.revision}`,
      actions:
        button && shows
          ? [
              {
                label: "Approve",
                description: `Approve ${shows.digest.slice(0, 16)}@${shows.revision}`,
                identifier: APPROVE_BUTTON,
              },
            ]
          : undefined,
      output: { title, summary, text },
    },
    z.object({ id: z.number() }),
  );
  return { id: data.id, at };
}

const listedRuns = z
  .object({
    check_runs: z.array(
      z.object({ id: z.number(), external_id: text, output: z.object({ title: text, summary: text }) }),
    ),
  })
  .transform(({ check_runs }) => check_runs);

/** Rewrites the summary of each of the App's runs at a place that shows one of these digests, and takes its button away. */
export async function overwriteCheckRuns(
  github: RepositoryConnection,
  app: number,
  place: Place,
  digests: Digest[],
  rewrite: (summary: string) => string,
): Promise<void> {
  const query = { ref: place.commit, check_name: checkRunName(place), app_id: app, filter: "all" };
  const listing = github.list("GET /repos/{owner}/{repo}/commits/{ref}/check-runs", query, listedRuns, EVERY_PAGE);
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

/** The places among these commits at which the App's newest check run passes. */
export async function readGreens(github: RepositoryConnection, app: number, commits: Oid[]): Promise<Green[]> {
  const fields = NAMES.map(
    (name, index) => `n${index}: checkSuites(first: 10, filterBy: { appId: ${app} }) { nodes {
      checkRuns(first: 10, filterBy: { checkName: "${name}", checkType: LATEST }) { nodes { databaseId conclusion summary } }
    } }`,
  );
  const greens: Green[] = [];
  for (let start = 0; start < commits.length; start += AT_ONCE) {
    const batch = commits.slice(start, start + AT_ONCE);
    const found = await queryObjects(
      github,
      batch,
      `{ ... on Commit { ${fields.join(" ")} } }`,
      z.record(z.string(), suites),
    );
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
