import { z } from "zod";
import type { Obligation } from "../core/contract.ts";
import type { Facts } from "../core/decide.ts";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { timestamp } from "./shapes.ts";

const runs = z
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
        app: z.object({ id: z.number() }).nullable(),
      }),
    ),
  })
  .transform(({ check_runs }) => check_runs);

/** The newest run of each obligation's check, from its app, on exactly this commit, as it stood at the time `asOf`. */
export async function readProofs(
  github: RepositoryConnection,
  commit: Oid,
  obligations: Obligation[],
  asOf = Number.POSITIVE_INFINITY,
): Promise<Facts["proofs"]> {
  const proofs: Facts["proofs"] = [];
  for (const { check, app } of obligations) {
    const route = "GET /repos/{owner}/{repo}/commits/{ref}/check-runs";
    // `filter=latest` goes by completion, and could hide a re-run that is under way.
    const found = await github.list(
      route,
      { ref: commit, check_name: check, app_id: app, filter: "all" },
      runs,
      Number.POSITIVE_INFINITY,
    );
    const [newest] = found
      .filter((run) => run.name === check && run.app?.id === app && run.head_sha === commit)
      .filter((run) => (run.started_at ?? 0) <= asOf)
      .map((run) => ((run.completed_at ?? 0) > asOf ? { ...run, status: "in_progress" } : run))
      .sort((a, b) => b.id - a.id);
    if (newest)
      proofs.push({ check, app, result: (newest.status === "completed" && newest.conclusion) || newest.status });
  }
  return proofs;
}
