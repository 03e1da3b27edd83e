import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { Push } from "../core/trail.ts";
import type { RepositoryConnection } from "./connection.ts";
import { unless } from "./github-error.ts";
import type { LivePullRequest } from "./read-pull-request.ts";
import { restAccount, timestamp } from "./shapes.ts";

const MAX_PAGES = 10;

const activities = z.array(
  z.object({ before: Oid, after: Oid, timestamp, activity_type: z.string(), actor: restAccount.nullable() }),
);

/** The pushes to the head branch, newest first. Empty where the App may not read the fork. */
export async function readActivity(github: RepositoryConnection, pull: LivePullRequest): Promise<Push[]> {
  if (pull.headRepository === null) return [];
  const [owner, repo] = pull.headRepository.split("/");
  const parameters = { owner, repo, ref: `refs/heads/${pull.headBranch}` };
  const fork = !pull.repositoryUrl.endsWith(`/${pull.headRepository}`);
  const list =
    (await unless(
      fork ? [403, 404] : [],
      github.list("GET /repos/{owner}/{repo}/activity", parameters, activities, MAX_PAGES),
    )) ?? [];
  // What came before this branch was created belongs to an earlier branch of the same name.
  const created = list.findIndex((one) => one.activity_type === "branch_creation" && one.timestamp <= pull.createdAt);
  return list
    .slice(0, created < 0 ? undefined : created + 1)
    .map(({ before, after, actor, timestamp }) => ({ before, after, by: actor, at: timestamp }));
}
