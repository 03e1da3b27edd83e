import { type Account, accountByEmail, emailOf } from "../accounts.ts";
import { changedPaths } from "../git/changed-paths.ts";
import type { Commit, Signature } from "../git/commit.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { timestamp } from "../timestamp.ts";
import type { Repository, World } from "../world.ts";
import { repositoryPayload } from "./repository-payload.ts";
import { webUrl } from "./urls.ts";

export interface Push {
  ref: string;
  before: string;
  after: string;
  forced: boolean;
  /** Oldest first. */
  commits: string[];
  /** The commits that no branch had before. */
  distinct: Set<string>;
}

export async function pushPayload(world: World, repo: Repository, pusher: Account, push: Push): Promise<object> {
  const person = ({ name, email }: Signature): object => ({ name, email, username: accountByEmail(email)?.login });
  const describe = async (commit: Commit): Promise<object> => ({
    id: commit.oid,
    tree_id: commit.tree,
    distinct: push.distinct.has(commit.oid),
    message: commit.message,
    timestamp: timestamp(commit.committer.seconds * 1000),
    url: webUrl(world, repo, `/commit/${commit.oid}`),
    author: person(commit.author),
    committer: person(commit.committer),
    ...(await changedPaths(repo.git, commit)),
  });
  const listed = push.commits.slice(-world.limits.pushCommits);
  const commits: object[] = [];
  for (const oid of listed) commits.push(await describe(await repo.git.commit(oid)));
  const head = push.after === NO_COMMIT ? undefined : await repo.git.resolveCommit(push.after);
  const seconds = (time: string): number => Date.parse(time) / 1000;
  return {
    ref: push.ref,
    before: push.before,
    after: push.after,
    created: push.before === NO_COMMIT,
    deleted: push.after === NO_COMMIT,
    forced: push.forced,
    base_ref: null,
    compare: webUrl(world, repo, `/compare/${push.before.slice(0, 12)}...${push.after.slice(0, 12)}`),
    commits,
    head_commit: head ? (commits[listed.indexOf(head.oid)] ?? (await describe(head))) : null,
    pusher: { name: pusher.login, email: emailOf(pusher) },
    // This event alone gives the repository's times as numbers.
    repository: {
      ...repositoryPayload(world, repo),
      created_at: seconds(repo.record.createdAt),
      pushed_at: seconds(world.timestamp()),
    },
  };
}
