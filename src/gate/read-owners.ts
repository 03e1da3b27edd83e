import { exclusion, hasRole, type Parties } from "../core/approver.ts";
import type { Requirement } from "../core/assess.ts";
import {
  CODEOWNERS_PATHS,
  MAX_CODEOWNERS_BYTES,
  ownerSets,
  ownersRequirement,
  parseCodeowners,
} from "../core/codeowners.ts";
import type { Account, Oid } from "../core/ids.ts";
import { TooLarge } from "../core/too-large.ts";
import { GitHubError } from "../github/github-error.ts";
import { readBlob, readObjectIds } from "../github/read-blob.ts";
import type { Pass } from "./pass.ts";

const MAX_OWNERS = 200;

/** One approval from each set of code owners among these paths, by the CODEOWNERS file at a branch's tip. */
export async function readOwners(
  { gate: { github }, people, inForce }: Pass,
  tip: Oid,
  paths: string[],
  parties: Parties,
): Promise<Requirement[]> {
  const id = (
    await readObjectIds(
      github,
      CODEOWNERS_PATHS.map((path) => `${tip}:${path}`),
    )
  ).find(Boolean);
  if (!id) return [];
  const blob = await readBlob(github, id, MAX_CODEOWNERS_BYTES);
  if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as CODEOWNERS`);
  if (blob === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
  if (blob === "not-a-file") return [];
  const sets = ownerSets(paths, parseCodeowners(new TextDecoder().decode(blob)));
  if (new Set(sets.flatMap(({ logins, teams }) => [...logins, ...teams])).size > MAX_OWNERS)
    throw new TooLarge(MAX_OWNERS, "code owners");
  const requirements: Requirement[] = [];
  for (const set of sets) {
    const users: Account[] = [];
    for (const login of set.logins) {
      const found = await people.collaborator(login);
      // GitHub drops an owner who cannot write.
      if (found && hasRole({ role: found.role, teams: [] }, "write")) users.push({ id: found.id, login, bot: false });
    }
    const ruledOut = users.every((user) => exclusion(user, inForce.policy, parties) !== null);
    const ids = users.map((user) => user.id);
    requirements.push(...ownersRequirement(set, ids, ruledOut));
  }
  return requirements;
}
