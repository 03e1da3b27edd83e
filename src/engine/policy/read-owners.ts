import { GitHubError } from "../../core/errors.ts";
import { TooLarge } from "../../core/errors.ts";
import type { Account } from "../../core/ids.ts";
import type { Oid } from "../../core/ids.ts";
import { type Requirement } from "../../core/policy/approver.ts";
import { exclusion } from "../../core/policy/approver.ts";
import { hasRole } from "../../core/policy/approver.ts";
import { type Parties } from "../../core/policy/approver.ts";
import { type Role } from "../../core/policy/approver.ts";
import { CODEOWNERS_PATHS } from "../../core/policy/codeowners.ts";
import { isTeam } from "../../core/policy/codeowners.ts";
import { MAX_CODEOWNERS_BYTES } from "../../core/policy/codeowners.ts";
import type { Owner } from "../../core/policy/codeowners.ts";
import { type OwnerLine } from "../../core/policy/codeowners.ts";
import type { OwnerSet } from "../../core/policy/codeowners.ts";
import { ownerSets } from "../../core/policy/codeowners.ts";
import { ownerSetsOfRepair } from "../../core/policy/codeowners.ts";
import { ownersRequirement } from "../../core/policy/codeowners.ts";
import { parseOwnerLines } from "../../core/policy/codeowners.ts";
import type { Policy } from "../../core/policy/policy.ts";
import type { GitHubPort } from "../ports.ts";
import type { People } from "./people.ts";

/** A team's own access reaches every member, so one who cannot write already shows that the team cannot. */
const MAX_MEMBERS_ASKED = 10;

/** One approval from each set of code owners among these paths, by the CODEOWNERS file at a branch's tip. */
export async function readOwners(
  { github, people, policy }: { github: GitHubPort; people: People; policy: Policy },
  tip: Oid,
  paths: string[],
  parties: Parties,
): Promise<Requirement[]> {
  const mayApprove = (account: Account): boolean => exclusion(account, policy, parties) === null;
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

async function readSets(github: GitHubPort, tip: Oid, paths: string[]): Promise<OwnerSet[]> {
  try {
    return ownerSets(paths, (await readOwnersFile(github, tip))?.lines ?? []);
  } catch (error) {
    return ownerSetsOfRepair(paths, error);
  }
}

/** The CODEOWNERS file that counts at a commit, if it has one. */
export async function readOwnersFile(
  github: GitHubPort,
  commit: Oid,
): Promise<{ path: string; lines: OwnerLine[] } | null> {
  const ids = await github.readObjectIds(CODEOWNERS_PATHS.map((path) => `${commit}:${path}`));
  for (const [index, path] of CODEOWNERS_PATHS.entries()) {
    const id = ids[index];
    if (!id) continue;
    const blob = await github.readBlob(id, MAX_CODEOWNERS_BYTES);
    if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as CODEOWNERS`);
    if (blob === "too-large") throw new TooLarge(MAX_CODEOWNERS_BYTES, "bytes in CODEOWNERS");
    if (blob !== "not-a-file") return { path, lines: parseOwnerLines(blob) };
  }
  return null;
}

/** Whether a user or a team could approve as a code owner, which takes write permission. */
export async function lookUpOwner(
  people: People,
  name: string,
  mayApprove: (account: Account) => boolean,
): Promise<Owner> {
  if (!isTeam(name)) {
    const found = await people.collaborator(name);
    if (!found) return { name, unable: "unknown" };
    const { id } = found;
    if (!canWrite(found)) return { name, id, unable: "cannot-write" };
    return mayApprove({ id, login: name, bot: name.endsWith("[bot]") })
      ? { name, id }
      : { name, id, unable: "ruled-out" };
  }
  const members = await people.members(name);
  if (!members) return { name, unable: "unknown" };
  if (members.length === 0) return { name, unable: "empty" };
  const left = members.filter(mayApprove).toSorted((a, b) => a.id - b.id);
  for (const { login } of left.slice(0, MAX_MEMBERS_ASKED)) {
    if (canWrite(await people.collaborator(login))) return { name };
  }
  return { name, unable: left.length === 0 ? "ruled-out" : "cannot-write" };
}

function canWrite(found: { role: Role } | null): boolean {
  return found !== null && hasRole({ role: found.role, teams: [] }, "write");
}
