import { z } from "zod";
import { type Account, Oid } from "../core/ids.ts";
import { NO_ID } from "../core/policy/agents.ts";
import type { RepositoryConnection } from "./connection.ts";
import type { LivePullRequest } from "./read-pull-request.ts";
import { timestamp } from "./shapes.ts";

/** The bot of the app that opened a pull request, if one did. Only its issue says so. */
export async function readOpeningApp(github: RepositoryConnection, number: number): Promise<Account | null> {
  const { performed_via_github_app: app } = await github.rest(
    "GET /repos/{owner}/{repo}/issues/{issue_number}",
    { issue_number: number },
    z.object({ performed_via_github_app: z.object({ id: z.number(), slug: z.string().optional() }).nullish() }),
  );
  return app ? { id: NO_ID, login: app.slug ? `${app.slug}[bot]` : `app ${app.id}`, bot: true } : null;
}

/** The heads at which this pull request's branch had been merged into its base before it was opened. */
export async function readMergedHeads(github: RepositoryConnection, pull: LivePullRequest): Promise<Oid[]> {
  const earlier = await github.list(
    "GET /repos/{owner}/{repo}/pulls",
    {
      state: "closed",
      base: pull.base,
      head: `${pull.headRepository?.split("/")[0]}:${pull.headBranch}`,
      per_page: 10,
    },
    z.array(z.object({ number: z.number(), merged_at: timestamp.nullable(), head: z.object({ sha: Oid }) })),
    1,
  );
  return earlier
    .filter(({ number, merged_at: at }) => number !== pull.number && at !== null && at <= pull.createdAt)
    .map(({ head }) => head.sha);
}
