/** Which file is a repository's policy, for the App and for its clients alike. */

import { GitHubError } from "../core/errors.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import type { Oid } from "../core/ids.ts";
import { type BranchGuard, guardOf, type PolicyReading, type PolicySource, sharedOf } from "../core/policy/in-force.ts";
import {
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  parsePolicyInSteps,
  wholeFileProblem,
} from "../core/policy/parse-policy.ts";
import { DEFAULT_POLICY } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import { inTurns } from "./turns.ts";

/** A repository in which a policy is looked for. */
export interface PolicyHolder {
  repository: Repository;
  readBlob(id: Oid, maxBytes: number): Promise<Buffer | "missing" | "not-a-file" | "too-large">;
  isGuarded(guard: BranchGuard | null, appId: number): Promise<boolean>;
  sibling(id: number, name: string): PolicyHolder;
}

/** `written` goes with an unguarded file, and is what that says. */
export type FoundPolicy = Omit<PolicyReading, "source"> & { written?: ParsedPolicy };

/** The policy that the App would find, read without the App's database. */
export async function findPolicy(github: PolicyHolder, appId: number, from: PolicySource | null): Promise<FoundPolicy> {
  if (from?.file) return { parsed: await readPolicyFile(github, from.file), origin: "repository" };
  return readInherited({ github, appId }, from);
}

/**
 * What a repository with no policy file of its own gets. An unguarded file gives a problem. With `lasting`, so does a
 * file that is gone from an unguarded branch.
 */
export async function readInherited(
  ports: { github: PolicyHolder; appId: number },
  from: PolicySource | null,
  lasting = false,
): Promise<FoundPolicy> {
  const shared = sharedOf(ports.github.repository, from);
  const defaults: FoundPolicy = { parsed: { policy: DEFAULT_POLICY }, origin: "defaults" };
  if (!shared || !(shared.file || lasting)) return defaults;
  const github = ports.github.sibling(shared.id, SHARED_REPOSITORY);
  const written = shared.file ? await readPolicyFile(github, shared.file) : undefined;
  const policy = written && "policy" in written ? written.policy : undefined;
  if (await github.isGuarded(guardOf(policy, shared.guard), ports.appId))
    return written ? { parsed: written, origin: "organization" } : defaults;
  const unguarded = `${github.repository.owner}/${SHARED_REPOSITORY}`;
  const lacks = policy?.approvers.keys
    ? "does not require this App's check"
    : "requires neither this App's check nor a review";
  const parsed = wholeFileProblem(`the default branch of ${unguarded} ${lacks}`);
  return { parsed, origin: "organization", unguarded, written };
}

export async function readPolicyFile(github: PolicyHolder, id: Oid): Promise<ParsedPolicy> {
  const blob = await github.readBlob(id, MAX_POLICY_BYTES);
  if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as the policy`);
  return inTurns(parsePolicyInSteps(blob));
}
