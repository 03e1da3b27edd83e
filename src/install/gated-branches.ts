import { expand, matchGlobs } from "../core/glob.ts";
import type { Policy } from "../core/policy.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readBranchNames } from "../github/read-protection.ts";

export interface GatedBranch {
  name: string;
  exists: boolean;
}

/** The branches that get the required check, and for each pattern one that could be created later. */
export async function gatedBranches(
  github: RepositoryConnection,
  { branches }: Policy,
  defaultBranch: string,
): Promise<GatedBranch[]> {
  if (!branches) return [{ name: defaultBranch, exists: true }];
  const existing = new Set(await readBranchNames(github));
  const future = branches
    .filter((pattern) => !pattern.startsWith("!"))
    .flatMap(expand)
    .map((segments) => segments.join("/").replaceAll("**", "any/new").replaceAll("*", "new").replaceAll("?", "x"))
    .filter((name) => !/[[\\]/.test(name));
  return [...new Set([...existing, ...future])]
    .filter(matchGlobs(branches))
    .map((name) => ({ name, exists: existing.has(name) }));
}
