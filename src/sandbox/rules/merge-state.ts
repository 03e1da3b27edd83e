import { mergedTree } from "../git/merge.ts";
import type { PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { isBehind, mergeBlocker } from "./merge-rules.ts";

export type MergeState = "unknown" | "dirty" | "draft" | "behind" | "blocked" | "clean";

/** What GitHub shows beside the merge button. It is the same for someone who may bypass the rules. */
export async function mergeState(world: World, repo: Repository, pull: PullRecord): Promise<MergeState> {
  const base = repo.git.branch(pull.base.ref);
  if (pull.state !== "open" || !base) return "unknown";
  if (!(await mergedTree(repo.git, base, pull.head.sha))) return "dirty";
  if (pull.draft) return "draft";
  if (await isBehind(world, repo, pull)) return "behind";
  return mergeBlocker(world, repo, pull) ? "blocked" : "clean";
}
