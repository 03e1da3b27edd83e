import type { Rights, Role } from "../core/approver.ts";
import type { Requirement } from "../core/assess.ts";
import type { Account } from "../core/ids.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { isTeamMember, readCollaborator } from "../github/read-people.ts";

/** What people may do, asked of GitHub at most once in a pass and never kept beyond it. */
export class People {
  /** The current login of each account that has been seen. */
  readonly names: Map<number, string>;
  readonly #github: RepositoryConnection;
  readonly #collaborators = new Map<string, { id: number; role: Role } | null>();
  readonly #memberships = new Map<string, boolean>();

  constructor(github: RepositoryConnection, names: Iterable<[number, string]>) {
    this.#github = github;
    this.names = new Map(names);
  }

  async collaborator(login: string): Promise<{ id: number; role: Role } | null> {
    const key = login.toLowerCase();
    if (!this.#collaborators.has(key)) this.#collaborators.set(key, await readCollaborator(this.#github, login));
    const found = this.#collaborators.get(key) ?? null;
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
      const key = `${team}/${account.id}`;
      if (!this.#memberships.has(key)) this.#memberships.set(key, await isTeamMember(this.#github, team, login));
      if (this.#memberships.get(key)) teams.push(team);
    }
    return { role: found.role, teams };
  }
}
