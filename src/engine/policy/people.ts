import type { Account } from "../../core/ids.ts";
import type { Requirement, Rights, Role } from "../../core/policy/approver.ts";
import type { GitHubPort } from "../ports.ts";

type Collaborator = { id: number; role: Role };

/** What people may do, asked of GitHub at most once in a pass and never kept beyond it. */
export class People {
  /** The current login of each account that has been seen. */
  readonly names: Map<number, string>;
  readonly #collaborators = new Map<string, Promise<Collaborator | null>>();
  readonly #memberships = new Map<string, boolean>();
  readonly #teams = new Map<string, Promise<Account[] | null>>();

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

  /** Null if there is no such team. */
  members(team: string): Promise<Account[] | null> {
    const answer = this.#teams.get(team) ?? this.github.readTeamMembers(team);
    this.#teams.set(team, answer);
    return answer;
  }

  async rights(account: Account, requirements: Requirement[] = []): Promise<Rights> {
    const login = this.names.get(account.id) ?? account.login;
    const found = await this.collaborator(login);
    // The login may have passed to someone else.
    if (found?.id !== account.id) return { role: "none", teams: [] };
    const teams: string[] = [];
    for (const team of new Set(account.bot ? [] : requirements.flatMap(({ pool }) => pool.teams))) {
      const key = `${team}/${account.id}`;
      if (!this.#memberships.has(key)) this.#memberships.set(key, await this.github.isTeamMember(team, login));
      if (this.#memberships.get(key)) teams.push(team);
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
