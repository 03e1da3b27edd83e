import type { Account } from "../accounts.ts";
import { invalid } from "../http-error.ts";
import { rebuildQueues } from "../queue/rebuild-queues.ts";
import { type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { checkBranches } from "./open-pull.ts";
import { requireThreadRole } from "./permissions.ts";
import { unmergedBelow } from "./stacks.ts";
import { addEvent, announce, checkBodyLength, closeThread } from "./threads.ts";

export interface ThreadUpdate {
  title?: string;
  body?: string | null;
  state?: "open" | "closed";
  state_reason?: string | null;
  base?: string;
}

export function updateThread(
  world: World,
  repo: Repository,
  actor: Account,
  issue: IssueRecord,
  update: ThreadUpdate,
): Promise<void> {
  const edits = update.title !== undefined || update.body !== undefined || update.base !== undefined;
  requireThreadRole(repo, actor, edits ? "write" : "triage", issue.author);
  checkBodyLength(world, "Issue", update.body);
  return repo.git.exclusively(async () => {
    if (update.state === "open" && issue.state === "closed") await reopen(world, repo, actor, issue);
    const changes = {
      ...(isPull(issue) && (await retarget(world, repo, actor, issue, update.base))),
      ...editText(world, actor, issue, update),
    };
    if (Object.keys(changes).length > 0) await announce(world, repo, actor, issue, { action: "edited", changes });
    if (update.state === "closed" && issue.state === "open") {
      await closeThread(world, repo, actor, issue, update.state_reason ?? undefined);
    }
    await rebuildQueues(world, repo, actor);
  });
}

function editText(world: World, actor: Account, issue: IssueRecord, { title, body }: ThreadUpdate): object {
  const changes: Record<string, { from: string }> = {};
  const now = world.timestamp();
  if (title !== undefined && title !== issue.title) {
    changes.title = { from: issue.title };
    addEvent(world, issue, actor, "renamed", { rename: { from: issue.title, to: title } });
    world.store.issues.update(issue, { title, updatedAt: now });
  }
  if (body !== undefined && (body || null) !== issue.body) {
    changes.body = { from: issue.body ?? "" };
    const earlier = issue.revisions ?? [{ at: issue.createdAt, body: issue.body ?? "" }];
    const revisions = [...earlier, { at: now, body: body ?? "" }];
    world.store.issues.update(issue, { body: body || null, updatedAt: now, edit: { at: now, by: actor }, revisions });
  }
  return changes;
}

async function retarget(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  branch: string | undefined,
): Promise<object> {
  const from = pull.base;
  if (branch === undefined || branch === from.ref) return {};
  if (pull.state === "closed") throw invalid("PullRequest", "base", "A closed pull request keeps its base branch.");
  if (unmergedBelow(world, repo, pull).length > 0) {
    throw invalid("PullRequest", "base", "Only the bottom pull request of a stack can change its base branch.");
  }
  const { base } = await checkBranches(world, repo, pull, branch);
  world.store.issues.update(pull, { base, updatedAt: world.timestamp() });
  addEvent(world, pull, actor, "base_ref_changed");
  return { base: { ref: { from: from.ref }, sha: { from: from.sha } } };
}

async function reopen(world: World, repo: Repository, actor: Account, issue: IssueRecord): Promise<void> {
  if (isPull(issue)) {
    if (issue.merge) throw invalid("PullRequest", "state", "A merged pull request cannot be reopened.");
    world.store.issues.update(issue, await checkBranches(world, repo, issue, issue.base.ref));
    repo.git.setRef(`refs/pull/${issue.number}/head`, issue.head.sha);
  }
  const stateReason = isPull(issue) ? null : "reopened";
  world.store.issues.update(issue, { state: "open", stateReason, closedAt: null, updatedAt: world.timestamp() });
  addEvent(world, issue, actor, "reopened");
  await announce(world, repo, actor, issue, { action: "reopened" });
}
