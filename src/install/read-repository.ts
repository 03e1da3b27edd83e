import type { ProbotOctokit } from "probot";
import { z } from "zod";
import { findPolicy, type PolicyHolder } from "../changes/find-policy.ts";
import type { PolicyReading } from "../core/policy/in-force.ts";
import { guardOf } from "../core/policy/in-force.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { GateOctokit } from "../github/gate-octokit.ts";
import { githubPort } from "../github/port.ts";
import { guard, isGuarded, REF_RULES } from "../github/protection.ts";
import { readPolicySource } from "../github/repository.ts";

/** The App's kind of client with a person's token, so that the App's readers work with it. */
export function tokenClient(baseUrl: string, token: string): ProbotOctokit {
  const quiet = (): void => {};
  return new GateOctokit({ baseUrl, auth: { token }, log: { debug: quiet, info: quiet, warn: quiet, error: quiet } });
}

export type InstalledPolicy = Omit<PolicyReading, "source">;

/**
 * The policy that the App would find, read without the App's database. With `guarded`, the one that it will find once
 * the organization's repository is protected.
 */
export async function readInstalledPolicy(
  github: RepositoryConnection,
  appId: number,
  guarded = false,
): Promise<InstalledPolicy> {
  const port = githubPort(github);
  return findPolicy(guarded ? asIfGuarded(port) : port, appId, await readPolicySource(github));
}

function asIfGuarded(holder: PolicyHolder): PolicyHolder {
  return {
    repository: holder.repository,
    readBlob: (id, maxBytes) => holder.readBlob(id, maxBytes),
    isGuarded: async () => true,
    sibling: (id, name) => asIfGuarded(holder.sibling(id, name)),
  };
}

/** Whether the default branch, from which the policy is read, requires this App's check, or a review that counts. */
export async function isPolicyGuarded(github: RepositoryConnection, appId: number, policy: Policy): Promise<boolean> {
  const schema = z.object({ defaultBranchRef: guard.nullable() });
  const { defaultBranchRef } = await github.query(`defaultBranchRef { ${REF_RULES} }`, {}, schema);
  return isGuarded(github, guardOf(policy, defaultBranchRef), appId);
}
