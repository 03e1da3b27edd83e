import { digest } from "../core/digest.ts";
import type { Digest, Oid } from "../core/ids.ts";
import { KNOWN_AGENTS } from "../core/known-agents.ts";
import {
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  POLICY_TOO_LARGE,
  parsePolicy,
  wholeFileProblem,
} from "../core/parse-policy.ts";
import { DEFAULT_POLICY, mapUsers, type Policy } from "../core/policy.ts";
import type { Obstacle } from "../core/verdict.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { GitHubError } from "../github/github-error.ts";
import { readBlob } from "../github/read-blob.ts";
import { readAccount } from "../github/read-people.ts";
import { type PolicySource, SHARED_REPOSITORY } from "../github/read-repository.ts";
import { advanceMark } from "../store/marks.ts";
import { loadPins, loadPolicy, type PolicyReading, pinLogin, savePolicy } from "../store/repositories.ts";
import type { Db } from "../store/tables.ts";
import type { Gate } from "./gate.ts";

const MAX_LOGINS = 200;

export interface PolicyInForce {
  /** While the file is invalid this is the last valid policy, or else the defaults. */
  policy: Policy;
  digest: Digest;
  invalid: Extract<Obstacle, { code: "policy-invalid" }> | null;
  /** Changes whenever a verdict could. */
  key: Digest;
}

/** The policy in these blobs. `at` is when they were looked up. */
export async function readPolicy(gate: Gate, from: PolicySource | null, at: number): Promise<PolicyInForce> {
  const stored = await loadPolicy(gate.db, gate.repository);
  const source = digest([from?.file, from?.file ? null : from?.shared]);
  let { reading } = stored;
  // An invalid policy is read again, since it may only have named an account that did not exist yet.
  if (reading?.source !== source || "problems" in reading.parsed) {
    const own = from?.file && (await readPolicyFile(gate.github, from.file));
    const { parsed, origin } = own ? { parsed: own, origin: "repository" as const } : await readInherited(gate, from);
    reading = { source, origin, parsed: await resolveLogins(gate, parsed, "pin") };
    if (stored.lastValid && "policy" in reading.parsed)
      await noteUnlisted(gate, stored.lastValid, reading.parsed.policy);
    await savePolicy(gate.db, gate.repository, reading, at);
  }
  const { parsed, origin } = reading;
  const policy = "policy" in parsed ? parsed.policy : (stored.lastValid ?? DEFAULT_POLICY);
  const invalid =
    "problems" in parsed
      ? { code: "policy-invalid" as const, ...parsed, organization: origin === "organization" }
      : null;
  return { policy, digest: digest(policy), invalid, key: digest([policy, invalid, from?.defaultBranch.name]) };
}

/** Any pass may be the first to read a policy, before the pushes of the agents that it drops have been looked at. */
async function noteUnlisted({ db, repository, now }: Gate, earlier: Policy, later: Policy): Promise<void> {
  const listed = ({ agents }: Policy): number[] => Object.values(agents).flatMap(({ users }) => users.map(Number));
  const kept = new Set(listed(later));
  for (const id of listed(earlier)) if (!kept.has(id)) await advanceMark(db, `unlisted/${repository}/${id}`, now());
}

/** The mode for work that failed, from what was last read. Only a policy that is valid and still observes lets it by. */
export async function modeInDoubt(db: Db, repository: number): Promise<Policy["mode"]> {
  const { reading } = await loadPolicy(db, repository);
  return reading && "policy" in reading.parsed ? reading.parsed.policy.mode : "enforce";
}

/** What a repository with no policy file of its own gets. */
export async function readInherited(
  { github, repository }: Pick<Gate, "github" | "repository">,
  from: PolicySource | null,
): Promise<Omit<PolicyReading, "source">> {
  const shared = from?.shared?.id === repository ? null : from?.shared;
  const parsed = shared?.file && (await readPolicyFile(github.beside(shared.id, SHARED_REPOSITORY), shared.file));
  return parsed ? { parsed, origin: "organization" } : { parsed: { policy: DEFAULT_POLICY }, origin: "defaults" };
}

export async function readPolicyFile(github: RepositoryConnection, id: Oid): Promise<ParsedPolicy> {
  const blob = await readBlob(github, id, MAX_POLICY_BYTES);
  if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as the policy`);
  if (blob === "too-large") return POLICY_TOO_LARGE;
  return blob === "not-a-file" ? wholeFileProblem("this is not a file") : parsePolicy(blob);
}

/** A login keeps the id that it had when a policy in force first named it, so whoever takes the name later gains nothing. */
export async function resolveLogins(
  { db, github, repository }: Gate,
  parsed: ParsedPolicy,
  mode: "pin" | "peek",
): Promise<ParsedPolicy> {
  if ("problems" in parsed) return parsed;
  const logins = new Set<string>();
  mapUsers(parsed.policy, (user) => {
    if (typeof user === "string") logins.add(user);
    return user;
  });
  if (logins.size > MAX_LOGINS) return wholeFileProblem(`it names more than ${MAX_LOGINS} logins; use teams or ids`);
  const pins = new Map([...KNOWN_AGENTS, ...(await loadPins(db, repository))]);
  for (const login of [...logins].filter((one) => !pins.has(one))) {
    const account = await readAccount(github, login);
    if (account === null) return wholeFileProblem(`GitHub has no account named ${login}; a bot's login ends in [bot]`);
    if (mode === "pin") await pinLogin(db, repository, login, account.id);
    pins.set(login, account.id);
  }
  return { policy: mapUsers(parsed.policy, (user) => (typeof user === "string" ? (pins.get(user) as number) : user)) };
}
