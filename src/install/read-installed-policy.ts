import { readInherited, readPolicyFile } from "../gate/read-policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readPolicySource } from "../github/read-repository.ts";
import type { PolicyReading } from "../store/repositories.ts";

export type InstalledPolicy = Omit<PolicyReading, "source">;

/** The policy that the App would find, read without the App's database. */
export async function readInstalledPolicy(github: RepositoryConnection): Promise<InstalledPolicy> {
  const source = await readPolicySource(github);
  if (source?.file) return { parsed: await readPolicyFile(github, source.file), origin: "repository" };
  return readInherited({ github, repository: github.repository.id }, source);
}
