/** What signed approvals rest on: a key that the agent cannot use, and a token that cannot change the rules. */
import { z } from "zod";
import type { Role } from "../core/policy/approver.ts";
import type { Policy } from "../core/policy/policy.ts";
import { fingerprint } from "../core/signature/ssh.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readCollaborator } from "../github/people.ts";
import type { BypassActor } from "../github/protection.ts";
import { type Finding, ok, unchecked, warning } from "./finding.ts";

/** Someone under `keys`, whose token an agent may hold. */
export type KeyedAccount = { id: number; login: string; role: Role; keys: string[] };

/** Which of GitHub's roles on a bypass list take in each of ours. */
const BYPASSING_ROLES: Partial<Record<Role, number[]>> = { admin: [2, 4, 5], maintain: [2, 4], write: [4] };

/** A login that has no account is left out, since the policy's own findings name it. */
export async function readKeyedAccounts(github: RepositoryConnection, policy: Policy): Promise<KeyedAccount[]> {
  const accounts: KeyedAccount[] = [];
  for (const { user, keys } of policy.approvers.keys ?? []) {
    const byId = (id: number) =>
      github.find("GET /user/{account_id}", { account_id: id }, z.object({ login: z.string() }));
    const login = typeof user === "string" ? user : (await byId(user))?.login;
    const found = login && (await readCollaborator(github, login));
    if (found) accounts.push({ ...found, login, keys });
  }
  return accounts;
}

export function takesIn({ actor_type: type, actor_id: actor }: BypassActor, { id, role }: KeyedAccount): boolean {
  return type === "User" ? actor === id : type === "RepositoryRole" && !!BYPASSING_ROLES[role]?.includes(actor ?? 0);
}

export function examineKeys({ approvers: { keys, exclude } }: Policy, accounts: KeyedAccount[]): Finding[] {
  if (keys?.length || exclude.includes("author")) return accounts.flatMap(examineAccount);
  return [
    warning(
      "An author may approve their own pull request, and nobody has a key, so an agent that holds their token can too.",
      "List a key under `approvers.keys`, with `self: signed`. `countersign init --solo --key FILE` writes such a policy.",
    ),
  ];
}

function examineAccount({ login, role, keys }: KeyedAccount): Finding[] {
  if (!BYPASSING_ROLES[role])
    return [warning(`${login} has a key, and cannot write here.`, "Check the login under `approvers.keys`.")];
  const inFiles = keys.filter((key) => !key.startsWith("sk-")).map(fingerprint);
  const key =
    inFiles.length === 0
      ? ok(`${login} signs only with a security key, which has to be touched.`)
      : unchecked(
          `${login} can sign without a security key (${inFiles.join(", ")}). An agent that can read or use that key signs as them.`,
          "Use a security key. Or give this one a passphrase, and let an ssh-agent hold it only with `ssh-add -c`.",
        );
  const token =
    role === "admin"
      ? unchecked(
          `${login} is an admin, so their classic token or gh's login can edit the ruleset. GitHub does not say which token an agent has.`,
          "Give the agent a fine-grained token without Administration, and keep it from your other tokens.",
        )
      : ok(`${login} is no admin of this repository.`);
  return [key, token];
}
