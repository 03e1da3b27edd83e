import { z } from "zod";
import { unless } from "../core/errors.ts";
import type { Digest } from "../core/ids.ts";
import { checkRunName, type Place } from "../core/verdict/standing.ts";
import type { RepositoryConnection } from "./connection.ts";
import { text } from "./shapes.ts";

const runs = z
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
  const listing = github.list(
    "GET /repos/{owner}/{repo}/commits/{ref}/check-runs",
    query,
    runs,
    Number.POSITIVE_INFINITY,
  );
  // The commit may be gone, and its check runs with it.
  for (const { id, external_id: shown, output } of (await unless([404, 422], listing)) ?? []) {
    const summary = rewrite(output.summary);
    if (summary === output.summary || !digests.some((digest) => shown.startsWith(digest))) continue;
    const update = { check_run_id: id, output: { ...output, summary }, actions: [] };
    await unless([404], github.send("PATCH /repos/{owner}/{repo}/check-runs/{check_run_id}", update, z.object({})));
  }
}
