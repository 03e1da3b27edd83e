import { divergence, mergeBase } from "../git/history.ts";
import { found } from "../http-error.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { pullCommits } from "./pull-range.ts";
import { pullsOf } from "./threads.ts";

interface Indexed {
  base: string;
  head: string;
  merge: PullRecord["merge"];
  commits: Set<string>;
}

/** Every pull request is looked at for each commit that is asked about, so none may cost a call to git. */
const index = new WeakMap<PullRecord, Indexed>();

/** The merged pull requests that hold this commit or made it. Until it is on the default branch, open ones too. */
export async function pullsWithCommit(world: World, repo: Repository, oid: string): Promise<PullRecord[]> {
  const { git, record } = repo;
  const landed = (await mergeBase(git, found(git.branch(record.defaultBranch)), oid)) === oid;
  const pulls: PullRecord[] = [];
  for (const pull of pullsOf(world, repo).filter(({ state, merge }) => merge || (state === "open" && !landed))) {
    const known = index.get(pull);
    const current = known?.base === pull.base.sha && known.head === pull.head.sha && known.merge === pull.merge;
    if ((current ? known : await indexPull(repo, pull)).commits.has(oid)) pulls.push(pull);
  }
  return pulls;
}

async function indexPull(repo: Repository, pull: PullRecord): Promise<Indexed> {
  const { base, head, merge } = pull;
  const own = await pullCommits(repo, pull);
  const made = merge ? (await divergence(repo.git, merge.onto, merge.sha)).ahead : [];
  const indexed = { base: base.sha, head: head.sha, merge, commits: new Set([head.sha, ...own, ...made]) };
  index.set(pull, indexed);
  return indexed;
}
