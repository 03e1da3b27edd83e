import type { Account } from "../../core/ids.ts";
import { hasRole, type Role } from "../../core/policy/approver.ts";
import { isTeam, type Owner } from "../../core/policy/codeowners.ts";
import type { People } from "./people.ts";

/** A team's own access reaches every member, so one who cannot write already shows that the team cannot. */
const MAX_MEMBERS_ASKED = 10;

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
