import type { Account } from "../accounts.ts";
import { NO_COMMIT } from "../git/git-repository.ts";
import { divergence } from "../git/history.ts";
import { QUEUE_PREFIX } from "../model/permissions.ts";
import type { Repository, World } from "../world.ts";
import { rulesFor } from "./branch-rules.ts";
import { unmetCheck } from "./unmet-check.ts";

/** Whether the rules keep this account from moving the ref to `after`. Left out, that is a commit yet to be made. */
export function refusesPush(world: World, repo: Repository, actor: Account, ref: string, after = ""): boolean {
  if (!ref.startsWith("refs/heads/")) return false;
  const branch = ref.slice("refs/heads/".length);
  if (branch.startsWith(QUEUE_PREFIX)) return true;
  const rules = rulesFor(world, repo, branch, { actor, by: "push" });
  if (after === NO_COMMIT)
    return rules.some(({ type }) => type === "deletion") || (rules.length > 0 && branch === repo.record.defaultBranch);
  if (!repo.git.refs.has(ref)) {
    const enforced = rules.filter(
      (rule) => rule.type === "required_status_checks" && !rule.parameters.do_not_enforce_on_create,
    );
    return unmetCheck(world, repo, enforced, after) !== undefined;
  }
  return (
    rules.some(({ type }) => type === "pull_request" || type === "merge_queue") ||
    unmetCheck(world, repo, rules, after) !== undefined
  );
}

/** This can be told only once the pushed commits have arrived. */
export async function refusesRewrite(
  world: World,
  repo: Repository,
  actor: Account,
  ref: string,
  after: string,
): Promise<boolean> {
  const before = repo.git.refs.get(ref);
  if (!before || after === NO_COMMIT || !ref.startsWith("refs/heads/")) return false;
  const rules = rulesFor(world, repo, ref.slice("refs/heads/".length), { actor, by: "push" });
  return (
    rules.some(({ type }) => type === "non_fast_forward") && (await divergence(repo.git, before, after)).behind > 0
  );
}
