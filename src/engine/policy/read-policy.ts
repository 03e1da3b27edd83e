import { digest } from "../../core/digest.ts";
import { GitHubError } from "../../core/errors.ts";
import { SHARED_REPOSITORY } from "../../core/github-site.ts";
import type { Digest, Oid } from "../../core/ids.ts";
import { KNOWN_AGENTS } from "../../core/policy/known-agents.ts";
import {
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  POLICY_TOO_LARGE,
  parsePolicy,
  wholeFileProblem,
} from "../../core/policy/parse-policy.ts";
import { DEFAULT_POLICY, mapUsers, type Policy } from "../../core/policy/policy.ts";
import { governAlso } from "../../core/policy/unguarded-policy.ts";
import type { Obstacle } from "../../core/verdict/verdict.ts";
import { readAccount } from "../../github/read-people.ts";
import type { PolicySource } from "../../github/read-repository.ts";
import { advanceMark } from "../../store/marks.ts";
import { loadPins, loadPolicy, type PolicyReading, pinLogin, savePolicy } from "../../store/repositories.ts";
import type { Db } from "../../store/tables.ts";
import type { Gate } from "../gate.ts";
import type { GitHubPort, Ports } from "../ports.ts";

const MAX_LOGINS = 200;

export interface PolicyInForce {
  /** While the file is invalid this is the last valid policy, or else the defaults. */
  policy: Policy;
  digest: Digest;
  invalid: Extract<Obstacle, { code: "policy-invalid" }> | null;
  /** Changes whenever a verdict could. */
  key: Digest;
}

type Stored = Awaited<ReturnType<typeof loadPolicy>>;
type Found = Omit<PolicyReading, "source">;

/**
 * The policy in these blobs. `at` is when they were looked up. A `sweep` also asks again for the one thing that they do
 * not show: the app to which classic protection pins the check on the organization's policy.
 */
export async function readPolicy(
  gate: Gate,
  from: PolicySource | null,
  at: number,
  sweep = false,
): Promise<PolicyInForce> {
  const stored = await loadPolicy(gate.db, gate.repository);
  const shared = from?.file ? null : sharedOf(gate, from);
  const source = digest([from?.file, shared]);
  let { reading, lastValid } = stored;
  const classic = shared?.guard?.classic ?? false;
  // An invalid policy is read again, since it may only have named an account that did not exist yet.
  const doubtful = reading?.unguarded ? classic : (sweep && classic) || (reading && "problems" in reading.parsed);
  if (reading?.source !== source || doubtful) {
    const { fallback, ...found } = await readAnew(gate, from, stored);
    reading = { ...found, source };
    if (lastValid && "policy" in reading.parsed) await noteUnlisted(gate, lastValid, reading.parsed.policy);
    await savePolicy(gate.db, gate.repository, reading, at, fallback);
    lastValid = fallback ?? lastValid;
  }
  const { parsed, origin, unguarded } = reading;
  const policy = "policy" in parsed ? parsed.policy : (lastValid ?? DEFAULT_POLICY);
  const invalid =
    "problems" in parsed
      ? {
          code: "policy-invalid" as const,
          ...parsed,
          organization: origin === "organization",
          ...(unguarded && { unguarded }),
        }
      : null;
  return { policy, digest: digest(policy), invalid, key: digest([policy, invalid, from?.defaultBranch.name]) };
}

/** `fallback` is what is to count as the last valid policy, while the organization's is unguarded. */
async function readAnew(
  gate: Gate,
  from: PolicySource | null,
  { reading, lastValid }: Stored,
): Promise<Found & { fallback?: Policy }> {
  if (from?.file) {
    return {
      origin: "repository",
      parsed: await resolveLogins(gate, await readPolicyFile(gate.github, from.file), "pin"),
    };
  }
  const inherited = reading?.origin === "organization";
  const lasting = inherited && reading.lasting !== false;
  const { written, ...found } = await readInherited(gate, from, lasting);
  if (!found.unguarded) return { ...found, parsed: await resolveLogins(gate, found.parsed, "pin"), lasting: true };
  // A reading with no `lasting` is from a release that obeyed the file without asking what guarded it.
  const unchecked = inherited && reading.lasting === undefined;
  const last = lastValid ?? DEFAULT_POLICY;
  const base = unchecked ? governAlso(DEFAULT_POLICY, last) : last;
  const file = written && (await resolveLogins(gate, written, "peek"));
  const fallback = file && "policy" in file ? governAlso(base, file.policy) : base;
  return { ...found, fallback, lasting: lasting || digest(fallback) !== digest(base) };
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

/**
 * What a repository with no policy file of its own gets. An unguarded file gives a problem, and `written` is what it
 * says. With `lasting`, so does a file that is gone from an unguarded branch.
 */
export async function readInherited(
  gate: Pick<Ports, "github" | "repository" | "appId">,
  from: PolicySource | null,
  lasting = false,
): Promise<Found & { written?: ParsedPolicy }> {
  const shared = sharedOf(gate, from);
  const defaults: Found = { parsed: { policy: DEFAULT_POLICY }, origin: "defaults" };
  if (!shared || !(shared.file || lasting)) return defaults;
  const github = gate.github.sibling(shared.id, SHARED_REPOSITORY);
  const written = shared.file ? await readPolicyFile(github, shared.file) : undefined;
  if (await github.isGuarded(shared.guard, gate.appId))
    return written ? { parsed: written, origin: "organization" } : defaults;
  const unguarded = `${github.repository.owner}/${SHARED_REPOSITORY}`;
  const parsed = wholeFileProblem(`the default branch of ${unguarded} requires neither this App's check nor a review`);
  return { parsed, origin: "organization", unguarded, written };
}

function sharedOf(
  { github, repository }: Pick<Ports, "github" | "repository">,
  from: PolicySource | null,
): PolicySource["shared"] {
  if (from?.sharedForbidden) {
    const name = `${github.repository.owner}/${SHARED_REPOSITORY}`;
    throw new GitHubError(
      `GitHub forbids the App to read ${name}, which may hold the policy. Add the App's address to the IP allow list`,
    );
  }
  return from?.shared && from.shared.id !== repository ? from.shared : null;
}

export async function readPolicyFile(github: GitHubPort, id: Oid): Promise<ParsedPolicy> {
  const blob = await github.readBlob(id, MAX_POLICY_BYTES);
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
