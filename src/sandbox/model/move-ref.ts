import type { Account } from "../accounts.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { commitsOnlyIn, divergence } from "../git/history.ts";
import { type Push, pushPayload } from "../payloads/push-payload.ts";
import { rebuildQueues } from "../queue/rebuild-queues.ts";
import type { ActivityRecord, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { emit } from "./emit.ts";
import { QUEUE_PREFIX } from "./permissions.ts";
import { networkOf } from "./repositories.ts";
import { lowerStack } from "./stacks.ts";
import { addEvent, announce, closeThread, issuesClosedBy, openPullsOf } from "./threads.ts";

export interface Merges {
  type: "pr_merge" | "merge_queue_merge";
  /** In the order in which they land. */
  pulls: Map<PullRecord, NonNullable<PullRecord["merge"]>>;
}

/**
 * Moves a ref, with all that follows on GitHub: activity, pull requests, merge queues and webhooks. `merges` says
 * whose merge this is. The caller holds the repository's lock.
 */
export async function moveRef(
  world: World,
  repo: Repository,
  actor: Account,
  ref: string,
  after: string,
  merges?: Merges,
): Promise<void> {
  const push = await describePush(repo, ref, after);
  const payload = await pushPayload(world, repo, actor, push);

  // Nothing is awaited from here to the announcements, so no request sees the ref without its pull requests.
  if (after === NO_COMMIT) repo.git.deleteRef(ref);
  else repo.git.setRef(ref, after);
  emit(world, repo, actor, "push", payload);
  if (!ref.startsWith("refs/heads/")) return;
  world.store.activity.add({
    repository: repo.record.id,
    ref,
    before: push.before,
    after,
    type: merges?.type ?? activityType(push),
    actor,
    timestamp: world.timestamp(),
  });
  const branch = ref.slice("refs/heads/".length);
  const arrived = new Set(push.commits);
  const network = networkOf(world, repo);
  const follow = (holder: Repository, pull: PullRecord): Promise<void> | undefined => {
    const merge = merges?.pulls.get(pull);
    if (merge) return markMerged(world, repo, actor, pull, merge);
    const isHead = (pull.fork ?? pull.repository) === repo.record.id && pull.head.ref === branch;
    if (!isHead && (holder !== repo || pull.base.ref !== branch)) return undefined;
    if (after === NO_COMMIT) return closeThread(world, holder, actor, pull);
    if (isHead) return synchronize(world, holder, actor, pull, push);
    if (!arrived.has(pull.head.sha)) return undefined;
    return markMerged(world, repo, actor, pull, { branch, sha: pull.head.sha, onto: push.before, by: actor });
  };
  await Promise.all(network.flatMap((holder) => openPullsOf(world, holder).map((pull) => follow(holder, pull))));
  for (const pull of merges?.pulls.keys() ?? []) await lowerStack(world, repo, actor, pull);
  if (branch.startsWith(QUEUE_PREFIX)) return;
  for (const holder of network) await rebuildQueues(world, holder, actor);
}

async function describePush({ git }: Repository, ref: string, after: string): Promise<Push> {
  const before = git.refs.get(ref) ?? NO_COMMIT;
  const push = { ref, before, after, forced: false, commits: [], distinct: new Set<string>() };
  if (after === NO_COMMIT || !ref.startsWith("refs/heads/")) return push;
  const branches = [...git.refs].filter(([name]) => name.startsWith("refs/heads/")).map(([, oid]) => oid);
  const fresh = await commitsOnlyIn(git, after, branches);
  if (before === NO_COMMIT) return { ...push, commits: fresh, distinct: new Set(fresh) };
  const { ahead, behind } = await divergence(git, before, after);
  return { ...push, forced: behind > 0, commits: ahead, distinct: new Set(fresh) };
}

function activityType(push: Push): ActivityRecord["type"] {
  if (push.before === NO_COMMIT) return "branch_creation";
  if (push.after === NO_COMMIT) return "branch_deletion";
  return push.forced ? "force_push" : "push";
}

function synchronize(world: World, repo: Repository, actor: Account, pull: PullRecord, push: Push): Promise<void> {
  world.store.issues.update(pull, {
    head: { ref: pull.head.ref, sha: push.after },
    base: { ref: pull.base.ref, sha: repo.git.branch(pull.base.ref) ?? pull.base.sha },
    updatedAt: world.timestamp(),
  });
  repo.git.setRef(`refs/pull/${pull.number}/head`, push.after);
  if (push.forced) addEvent(world, pull, actor, "head_ref_force_pushed", { commit: push.after, before: push.before });
  return announce(world, repo, actor, pull, { action: "synchronize", before: push.before, after: push.after });
}

async function markMerged(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  merge: NonNullable<PullRecord["merge"]>,
): Promise<void> {
  const base = pull.base.ref === merge.branch ? { ref: merge.branch, sha: merge.onto } : pull.base;
  world.store.issues.update(pull, { merge, base });
  addEvent(world, pull, merge.by, "merged", { commit: merge.sha });
  await closeThread(world, repo, actor, pull);
  for (const issue of issuesClosedBy(world, repo, pull, merge.branch)) {
    if (issue.state === "open") await closeThread(world, repo, actor, issue);
  }
}
