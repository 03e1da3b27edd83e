import type { Caller } from "../caller.ts";
import { divergence, mergeBase } from "../git/history.ts";
import { found, invalid } from "../http-error.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { networkOf, repositoryById } from "./repositories.ts";
import { announce, newThread, openPullsOf } from "./threads.ts";

export interface NewPull {
  title: string;
  body?: string | null;
  head: string;
  base: string;
  draft?: boolean;
}

export function openPull(world: World, repo: Repository, caller: Caller, fields: NewPull): Promise<PullRecord> {
  return repo.git.exclusively(async () => {
    const [, owner, head = ""] = /^(?:([^:]*):)?(.*)$/s.exec(fields.head) ?? [];
    const source = networkOf(world, repo).find(({ record }) => record.owner.login === owner?.toLowerCase());
    if (owner !== undefined && !source)
      throw invalid("PullRequest", "head", `${owner} has no fork of ${repo.fullName}`);
    const fork = source === repo ? undefined : source?.record.id;
    const branches = await checkBranches(world, repo, { fork, head: { ref: head } }, fields.base);
    const thread = newThread(world, repo, caller, fields);
    const pull = world.store.issues.add<PullRecord>({ ...thread, ...branches, fork, draft: fields.draft ?? false });
    repo.git.setRef(`refs/pull/${pull.number}/head`, pull.head.sha);
    await announce(world, repo, caller.account, pull, { action: "opened" });
    return pull;
  });
}

/** The two branches as they are now, provided that a pull request may be open between them. */
export async function checkBranches(
  world: World,
  repo: Repository,
  { fork, head: { ref: headRef } }: { fork?: number; head: { ref: string } },
  baseRef: string,
): Promise<Pick<PullRecord, "head" | "base">> {
  const source = found(repositoryById(world, fork ?? repo.record.id));
  const [head, base] = [source.git.branch(headRef), repo.git.branch(baseRef)];
  if (!head) throw invalid("PullRequest", "head", `There is no branch ${headRef}`);
  if (!base) throw invalid("PullRequest", "base", `There is no branch ${baseRef}`);
  if (
    openPullsOf(world, repo).some(
      (pull) => pull.fork === fork && pull.head.ref === headRef && pull.base.ref === baseRef,
    )
  ) {
    throw invalid("PullRequest", "head", `A pull request already exists for ${source.record.owner.login}:${headRef}.`);
  }
  if (!(await mergeBase(repo.git, base, head))) {
    throw invalid("PullRequest", "head", `${headRef} has no history in common with ${baseRef}`);
  }
  if ((await divergence(repo.git, base, head)).ahead.length === 0) {
    throw invalid("PullRequest", "head", `No commits between ${baseRef} and ${headRef}`);
  }
  return { head: { ref: headRef, sha: head }, base: { ref: baseRef, sha: base } };
}
