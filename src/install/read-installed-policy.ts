import { z } from "zod";
import type { PolicyReading } from "../core/policy/in-force.ts";
import { readInherited, readPolicyFile } from "../engine/policy/read-policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { githubPort } from "../github/port.ts";
import { guard, isGuarded, REF_RULES } from "../github/protection.ts";
import { readPolicySource } from "../github/repository.ts";

export type InstalledPolicy = Omit<PolicyReading, "source">;

/** The policy that the App would find, read without the App's database. */
export async function readInstalledPolicy(github: RepositoryConnection, appId: number): Promise<InstalledPolicy> {
  const source = await readPolicySource(github);
  if (source?.file) return { parsed: await readPolicyFile(githubPort(github), source.file), origin: "repository" };
  return readInherited({ github: githubPort(github), appId }, source);
}

/** Whether the default branch, from which the policy is read, requires a review or this App's check. */
export async function isPolicyGuarded(github: RepositoryConnection, appId: number): Promise<boolean> {
  const schema = z.object({ defaultBranchRef: guard.nullable() });
  return isGuarded(
    github,
    (await github.query(`defaultBranchRef { ${REF_RULES} }`, {}, schema)).defaultBranchRef,
    appId,
  );
}
