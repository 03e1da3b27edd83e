/**
 * A key holder's push may be their agent's, so it may not deploy. The push of a merge that someone signed for may, as a
 * merge queue's may: it runs what was approved, and all that an agent can choose is the moment.
 */

import { fieldsOf, parseActionsYaml } from "../action/parse-actions-yaml.ts";
import type { Account } from "../ids.ts";
import { hasKey, isPerson } from "../policy/agents.ts";
import { layersOf } from "../policy/layers.ts";
import { type Frozen, type PullRequest, stands } from "../thread/state.ts";
import type { Movement } from "../watch/direct-push.ts";
import { governsRun, type RunPass } from "./run.ts";

/** A run that is created further from the merge belongs to another push of that commit. */
const NEAR = 600_000;
/** How long an environment is held while the App catches up with the merge. */
const CATCH_UP = 120_000;

export interface MergeContext {
  /** The pull request that GitHub merged as the run's commit. Null while the App has not read all its news. */
  merged(): Frozen<PullRequest> | null;
  /** The latest moves of the run's branch. */
  movements(): Movement[];
  /** The run's workflow file, at its commit. */
  workflowText(): string;
}

/** `tag` says that the merge was signed, and that the run may be a tag's all the same. */
export type MergeFinding = "signed" | "tag" | "other" | "unread";

export function findSignedMerge({ live, gated, policy }: RunPass, now: number, context: MergeContext): MergeFinding {
  const { event, attempt, trigger, unattributed, branch, commit, createdAt, updatedAt } = live;
  // A key that only the repository lists is none to a floor that governs the run.
  const layers = layersOf(policy).filter((layer) => layer !== policy.floor || governsRun(layer, live));
  const isHolder = (one: Account): boolean => layers.every((layer) => hasKey(one, layer));
  const byKeyHolder = !unattributed && isHolder(trigger) && isPerson(trigger, policy);
  if (event !== "push" || attempt !== 1 || !gated || !byKeyHolder) return "other";
  const pullRequest = context.merged();
  const unread = now < updatedAt + CATCH_UP ? "unread" : "other";
  if (!pullRequest) return unread;
  // A merge that lacked authority, by what is known now, has no use.
  const { use, base } = pullRequest;
  if (!use?.at || use.commit !== commit || base !== branch || Math.abs(createdAt - use.at) > NEAR) return "other";
  const signed = use.answers.approvals.filter((one) => one.signed && one.waives === null && stands(one));
  if (!signed.some(({ by }) => isHolder(by) && use.counted?.includes(by.id))) return "other";
  // GitHub also calls a pull request merged when someone pushes a merge of their own, which can hold anything.
  const arrivals = context.movements().filter(({ after }) => after === commit);
  if (arrivals.length === 0) return unread;
  if (!arrivals.every(({ merge }) => merge)) return "other";
  return isForBranchesOnly(context.workflowText()) ? "signed" : "tag";
}

/** A run gives a tag's name as its branch, so only the workflow's filter tells `main` from a tag that is called so. */
function isForBranchesOnly(text: string): boolean {
  const yaml = parseActionsYaml(text);
  const filters = "value" in yaml ? fieldsOf(fieldsOf(fieldsOf(yaml.value).on).push) : {};
  const forTags = "tags" in filters || "tags-ignore" in filters;
  return [filters.branches ?? filters["branches-ignore"] ?? []].flat().length > 0 && !forTags;
}
