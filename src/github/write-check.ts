import { z } from "zod";
import { APPROVE_BUTTON, type CheckOutput, checkRunName, type Place } from "../core/verdict/standing.ts";
import type { RepositoryConnection } from "./connection.ts";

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
