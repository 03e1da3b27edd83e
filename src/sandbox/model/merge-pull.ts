import type { Account } from "../accounts.ts";
import { HttpError } from "../http-error.ts";
import { directMergeBlocker, mergeBlocker } from "../rules/merge-rules.ts";
import type { MergeMethod, PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { type Merges, moveRef } from "./move-ref.ts";
import { requireRole } from "./permissions.ts";
import { landingBranchOf, unmergedBelow } from "./stacks.ts";
import { writeLanding } from "./write-landing.ts";

const NOT_MERGEABLE = "Pull Request is not mergeable";

export interface MergeRequest {
  merge_method?: MergeMethod;
  sha?: string;
  commit_title?: string;
  commit_message?: string;
  /** Unless this is false, someone who may bypass the rules does. */
  bypass_rules?: boolean;
}

/** The merge that answers at once, which a stack cannot have. */
export function mergeAlone(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  request: MergeRequest,
): Promise<string> {
  if (pull.stack !== undefined) throw new HttpError(405, "A stacked pull request is merged with merge-async.");
  return mergePull(world, repo, actor, pull, request);
}

/** Merges the pull request, and with it those below it in its stack. */
export function mergePull(
  world: World,
  repo: Repository,
  actor: Account,
  pull: PullRecord,
  request: MergeRequest,
): Promise<string> {
  requireRole(repo, actor, "write");
  return repo.git.exclusively(async () => {
    const method = request.merge_method ?? "merge";
    const { branch, base, layers } = requireMergeable(world, repo, pull, request.sha);
    if (!repo.record.allows[method]) throw new HttpError(405, `This repository does not allow the ${method} method.`);
    const pulls: Merges["pulls"] = new Map();
    let onto = base;
    for (const layer of layers) {
      const text = layer === pull && { title: request.commit_title, message: request.commit_message };
      const sha = await writeLanding(world, repo, layer, { onto, method, actor, ...text });
      if (!sha) throw new HttpError(405, method === "rebase" ? "This branch can't be rebased" : NOT_MERGEABLE);
      pulls.set(layer, { branch, sha, onto, by: actor });
      onto = sha;
    }
    const bypasser = request.bypass_rules === false ? undefined : ({ actor, by: "merge" } as const);
    const blocker =
      mergeBlocker(world, repo, pull, bypasser) ?? (await directMergeBlocker(world, repo, pull, method, bypasser));
    if (blocker) throw new HttpError(405, blocker);
    await moveRef(world, repo, actor, `refs/heads/${branch}`, onto, { type: "pr_merge", pulls });
    return onto;
  });
}

/** What would land, from the bottom of the stack up, and where. */
export function requireMergeable(
  world: World,
  repo: Repository,
  pull: PullRecord,
  expectedHead?: string | null,
): { branch: string; base: string; layers: PullRecord[] } {
  const branch = landingBranchOf(world, repo, pull);
  const base = repo.git.branch(branch);
  const layers = [...unmergedBelow(world, repo, pull), pull];
  if (!base || layers.some(({ state }) => state !== "open")) throw new HttpError(405, NOT_MERGEABLE);
  if ((expectedHead ?? pull.head.sha) !== pull.head.sha) {
    throw new HttpError(409, `Head branch was modified: it is now at ${pull.head.sha}.`);
  }
  if (layers.some(({ draft }) => draft)) throw new HttpError(405, "Pull Request is still a draft");
  return { branch, base, layers };
}
