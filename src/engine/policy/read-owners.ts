import { GitHubError, TooLarge } from "../../core/errors.ts";
import type { Account, Oid } from "../../core/ids.ts";
import { exclusion, type Parties } from "../../core/policy/approver.ts";
import {
  CODEOWNERS_PATHS,
  isTeam,
  MAX_CODEOWNERS_BYTES,
  type Owner,
  type OwnerSet,
  ownerSets,
  ownersRequirement,
} from "../../core/policy/codeowners.ts";
import { type OwnerLine, parseOwnerLines } from "../../core/policy/owner-lines.ts";
import type { Requirement } from "../../core/verdict/assess.ts";
import type { RepositoryConnection } from "../../github/connection.ts";
import { readBlob, readObjectIds } from "../../github/read-blob.ts";
import type { Pass } from "../threads/pass.ts";
import { lookUpOwner } from "./look-up-owner.ts";

export const MAX_OWNERS = 200;

/** One approval from each set of code owners among these paths, by the CODEOWNERS file at a branch's tip. */
export async function readOwners(
  { gate: { github }, people, inForce }: Pass,
  tip: Oid,
  paths: string[],
  parties: Parties,
): Promise<Requirement[]> {
  const mayApprove = (account: Account): boolean => exclusion(account, inForce.policy, parties) === null;
  const requirements: Requirement[] = [];
  for (const set of await readSets(github, tip, paths)) {
    const owners: Owner[] = [];
    for (const name of set.names) {
      // Once someone can approve, nothing depends on who is in a team.
      const settled = isTeam(name) && owners.some(({ unable }) => !unable);
      owners.push(settled ? { name } : await lookUpOwner(people, name, mayApprove));
    }
    requirements.push(ownersRequirement(set, owners));
  }
  return requirements;
}

async function readSets(github: RepositoryConnection, tip: Oid, paths: string[]): Promise<OwnerSet[]> {
  try {
    const sets = ownerSets(paths, (await readOwnersFile(github, tip))?.lines ?? []);
    if (new Set(sets.flatMap(({ names }) => names)).size > MAX_OWNERS) throw new TooLarge(MAX_OWNERS, "code owners");
    return sets;
  } catch (error) {
    // A file that is past a limit must not shut out the pull request that mends it.
    const [path] = paths;
    if (!(error instanceof TooLarge && path && paths.every((one) => CODEOWNERS_PATHS.includes(one)))) throw error;
    return [{ path, line: null, names: [], faults: [{ why: "too-large", text: error.message }] }];
  }
}

/** The CODEOWNERS file that counts at a commit, if it has one. */
export async function readOwnersFile(
  github: RepositoryConnection,
  commit: Oid,
): Promise<{ path: string; lines: OwnerLine[] } | null> {
  const ids = await readObjectIds(
    github,
    CODEOWNERS_PATHS.map((path) => `${commit}:${path}`),
  );
  for (const [index, path] of CODEOWNERS_PATHS.entries()) {
    const id = ids[index];
    if (!id) continue;
    const blob = await readBlob(github, id, MAX_CODEOWNERS_BYTES);
    if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as CODEOWNERS`);
    if (blob === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
    if (blob !== "not-a-file") return { path, lines: parseOwnerLines(blob) };
  }
  return null;
}
