import type { PullRequestAction } from "../../core/action/action.ts";
import { digest } from "../../core/digest.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import type { Problem } from "../../core/policy/parse-yaml.ts";
import { POLICY_PATH } from "../../core/policy/policy.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { readObjectIds } from "../../github/read-blob.ts";
import type { LivePullRequest } from "../../github/read-pull-request.ts";
import type { PolicyPreview } from "../../markdown/render-preview.ts";
import { countApprovals } from "../../store/proposals.ts";
import { heirsOf } from "../../store/repositories.ts";
import type { Gate } from "../gate.ts";
import type { Pass } from "../threads/pass.ts";
import type { PolicyInForce } from "./read-policy.ts";
import { readInherited, readPolicyFile, resolveLogins } from "./read-policy.ts";

/** The meaning of the policy that a merge would put in force, or what is wrong with it. */
export type ProposedPolicy = { digest: Digest } | { problems: Problem[] };

/** Null if the pull request leaves the policy alone. The file is validated and never obeyed. */
export async function readProposedPolicy(
  gate: Gate,
  live: LivePullRequest,
  mergeBase: Oid | null,
  action: PullRequestAction | null,
): Promise<ProposedPolicy | null> {
  if (live.base !== live.defaultBranch.name || mergeBase === null || mergeBase === live.head) return null;
  const change = action?.changes.find((one) => "path" in one && one.path === POLICY_PATH);
  const [before, after] = action
    ? [change?.before?.oid, change?.after?.oid]
    : await readObjectIds(
        gate.github,
        [mergeBase, live.head].map((commit) => `${commit}:${POLICY_PATH}`),
      );
  if (before === after) return null;
  const file = (after && (await readPolicyFile(gate.github, after))) || (await readInherited(gate, live)).parsed;
  const parsed = await resolveLogins(gate, file, "peek");
  return "policy" in parsed ? { digest: digest(parsed.policy) } : parsed;
}

/** An invalid policy shuts the gate, whether it is in force or a merge would put it there. A repair alone gets by. */
export function policyObstacles(
  { invalid }: PolicyInForce,
  action: PullRequestAction | null,
  proposed: ProposedPolicy | null,
): Obstacle[] {
  if (proposed && "problems" in proposed)
    return [
      ...(invalid ? [invalid] : []),
      { code: "policy-invalid", problems: proposed.problems, organization: false, proposed: true },
    ];
  return invalid && !(proposed && action?.changes.length === 1) ? [invalid] : [];
}

/** Null for a policy that is invalid, since the verdict says so. */
export async function previewPolicy(
  { gate, inForce }: Pass,
  live: LivePullRequest,
  proposal: string,
  proposed: ProposedPolicy,
): Promise<PolicyPreview | null> {
  if ("problems" in proposed) return null;
  if (proposed.digest === inForce.digest) return { voids: null };
  const heirs = live.shared?.id === gate.repository ? await heirsOf(gate.db, gate.github.repository) : [];
  return { voids: await countApprovals(gate.db, [gate.repository, ...heirs], proposal) };
}
