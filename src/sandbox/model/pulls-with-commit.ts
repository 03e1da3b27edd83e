import { divergence, mergeBase } from "../git/history.ts";
import { found } from "../http-error.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { pullCommits } from "./pull-range.ts";
import { pullsOf } from "./threads.ts";

/** The merged pull requests that hold this commit or made it. Until it is on the default branch, open ones too. */
export async function pullsWithCommit(world: World, repo: Repository, oid: string): Promise<PullRecord[]> {
  const { git, record } = repo;
  const landed = (await mergeBase(git, found(git.branch(record.defaultBranch)), oid)) === oid;
  const pulls: PullRecord[] = [];
  for (const pull of pullsOf(world, repo).filter(({ state, merge }) => merge || (state === "open" && !landed))) {
    const made = pull.merge ? (await divergence(git, pull.merge.onto, pull.merge.sha)).ahead : [];
    if (pull.head.sha === oid || made.includes(oid) || (await pullCommits(repo, pull)).includes(oid)) pulls.push(pull);
  }
  return pulls;
}
