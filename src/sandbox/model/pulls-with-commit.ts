import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { pullCommits } from "./pull-range.ts";
import { pullsOf } from "./threads.ts";

/** The open or merged pull requests that hold this commit, or whose merge made it. */
export async function pullsWithCommit(world: World, repo: Repository, oid: string): Promise<PullRecord[]> {
  const pulls: PullRecord[] = [];
  for (const pull of pullsOf(world, repo).filter(({ state, merge }) => state === "open" || merge)) {
    if (pull.head.sha === oid || pull.merge?.sha === oid || (await pullCommits(repo, pull)).includes(oid)) {
      pulls.push(pull);
    }
  }
  return pulls;
}
