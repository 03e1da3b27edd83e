import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { Movement } from "../core/watch/direct-push.ts";
import type { RepositoryConnection } from "./connection.ts";
import { restAccount, timestamp } from "./shapes.ts";

const movement = z
  .object({ before: Oid, after: Oid, timestamp, activity_type: z.string(), actor: restAccount.nullish() })
  .transform(
    ({ before, after, timestamp: at, activity_type: type, actor }): Movement => ({
      before,
      after,
      at,
      by: actor ?? null,
      forced: type === "force_push",
      merge: type === "pr_merge" || type === "merge_queue_merge",
    }),
  );

/** The latest moves of a branch, newest first, a hundred to a page. */
export function readBranchActivity(github: RepositoryConnection, branch: string, pages = 1): Promise<Movement[]> {
  return github.list("GET /repos/{owner}/{repo}/activity", { ref: `refs/heads/${branch}` }, z.array(movement), pages);
}
