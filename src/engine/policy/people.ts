import type { Account } from "../../core/ids.ts";
import { hasRole, type Requirement, type Rights, type Role } from "../../core/policy/approver.ts";
import type { Owner, OwnerSet } from "../../core/policy/codeowners.ts";
import { isTeam, ownersRequirement } from "../../core/policy/codeowners.ts";
import { lookup } from "../lookups.ts";
import type { GitHubPort } from "../ports.ts";

type Collaborator = { id: number; role: Role };

/** What people may do, asked of GitHub at most once in a pass and never kept beyond it. */
export class People {
  /** The current login of each account that has been seen. */
  readonly names: Map<number, string>;
  readonly #collaborators = new Map<string, Promise<Collaborator | null>>();
  readonly #isMember = lookup(
    (team: string, { login }: Account) => this.github.isTeamMember(team, login),
    (team, { id }) => `${team}/${id}`,
  ).load;
  /** Null if there is no such team. */
  readonly members = lookup((team: string) => this.github.readTeamMembers(team)).load;

  constructor(
    private readonly github: GitHubPort,
    names: Iterable<[number, string]> = [],
  ) {
    this.names = new Map(names);
  }

  /** Asks now for a role that will be needed, to save a round trip. A failure is thrown to whoever needs the answer. */
  expect(login: string): void {
    this.#ask(login).catch(() => {});
  }

  async collaborator(login: string): Promise<Collaborator | null> {
    const found = await this.#ask(login);
    if (found) this.names.set(found.id, login);
    return found;
  }

  async rights(account: Account, requirements: Requirement[] = []): Promise<Rights> {
    const login = this.names.get(account.id) ?? account.login;
    const found = await this.collaborator(login);
    // The login may have passed to someone else.
    if (found?.id !== account.id) return { role: "none", teams: [] };
    const teams: string[] = [];
    for (const team of new Set(account.bot ? [] : requirements.flatMap(({ pool }) => pool.teams))) {
      if (await this.#isMember(team, { ...account, login })) teams.push(team);
    }
    return { role: found.role, teams };
  }

  #ask(login: string): Promise<Collaborator | null> {
    const key = login.toLowerCase();
    const answer = this.#collaborators.get(key) ?? this.github.readCollaborator(login);
    this.#collaborators.set(key, answer);
    return answer;
  }
}

/** A team's own access reaches every member, so one who cannot write already shows that the team cannot. */
const MAX_MEMBERS_ASKED = 10;

type MayApprove = (account: Account) => boolean;

/** One approval from each set of code owners. */
export async function readOwners(people: People, sets: OwnerSet[], mayApprove: MayApprove): Promise<Requirement[]> {
  const requirements: Requirement[] = [];
  for (const set of sets) {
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

/** Whether a user or a team could approve as a code owner, which takes write permission. */
export async function lookUpOwner(people: People, name: string, mayApprove: MayApprove): Promise<Owner> {
  if (!isTeam(name)) {
    const found = await people.collaborator(name);
    if (!found) return { name, unable: "unknown" };
    const { id } = found;
    if (!canWrite(found)) return { name, id, unable: "cannot-write" };
    const account = { id, login: name, bot: name.endsWith("[bot]") };
    return mayApprove(account) ? { name, id } : { name, id, unable: "ruled-out" };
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
