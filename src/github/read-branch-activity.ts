import { z } from "zod";
import { Oid } from "../core/ids.ts";
import type { RepositoryConnection } from "./connection.ts";
import { timestamp } from "./shapes.ts";

export interface Movement {
  before: Oid;
  after: Oid;
  at: number;
  /** GitHub moved the branch itself, to merge a pull request or a merge group. */
  merge: boolean;
}

const movement = z.object({ before: Oid, after: Oid, timestamp, activity_type: z.string() }).transform(
  ({ before, after, timestamp: at, activity_type: type }): Movement => ({
    before,
    after,
    at,
    merge: type === "pr_merge" || type === "merge_queue_merge",
  }),
);

/** The latest moves of a branch, newest first, a hundred to a page. */
export function readBranchActivity(github: RepositoryConnection, branch: string, pages = 1): Promise<Movement[]> {
  return github.list("GET /repos/{owner}/{repo}/activity", { ref: `refs/heads/${branch}` }, z.array(movement), pages);
}
