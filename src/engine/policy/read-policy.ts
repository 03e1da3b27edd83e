/**
 * Fetches what `core/policy/in-force.ts` needs to say which policy is in force: the repository's file and its
 * organization's, and the accounts that it names. A reading is stored at once, and serves until a blob changes.
 */

import { type FoundPolicy, findPolicy, isShared } from "../../changes/find-policy.ts";
import type { PullRequestAction } from "../../core/action/pull-request-action.ts";
import { digest } from "../../core/digest.ts";
import type { Oid } from "../../core/ids.ts";
import type { Branch, PolicyInForce, PolicySource, ProposedPolicy, StoredPolicy } from "../../core/policy/in-force.ts";
import {
  isDoubtful,
  isLasting,
  policyInForce,
  repairFallback,
  sharedOf,
  shutFallback,
  unguardedFallback,
  unlistedAgents,
  wasTransferred,
} from "../../core/policy/in-force.ts";
import { KNOWN_AGENTS } from "../../core/policy/known-agents.ts";
import { floorOf } from "../../core/policy/layers.ts";
import { type ParsedPolicy, wholeFileProblem } from "../../core/policy/parse-policy.ts";
import { mapUsers, POLICY_PATH, type Policy } from "../../core/policy/policy.ts";
import type { Commit, LivePullRequest, Ports } from "../ports.ts";

const MAX_LOGINS = 200;
/** A reading from before the stored one, which it therefore never replaces. */
const LONG_AGO = -1;

/** `fallback` goes with an unguarded file, and is the policy that holds instead. */
type Found = FoundPolicy & { fallback?: Policy };

/** The policy in these blobs. `at` is when they were looked up. A `sweep` also asks again for what they do not show. */
export async function readPolicy(
  ports: Ports,
  from: PolicySource | null,
  at: number,
  sweep = false,
): Promise<PolicyInForce> {
  const stored = await ports.state.loadPolicy();
  const needed = !from?.file || stored.reading?.follows === true;
  const shared = sharedOf(ports.github.repository, from, needed);
  const source = digest([from?.file, needed || shared?.file ? shared : null]);
  if (stored.reading?.source === source && !isDoubtful(stored.reading, shared, sweep))
    return policyInForce(stored.reading, stored.lastValid, from);

  const { fallback, ...found } = await readAnew(ports, from, stored);
  const { owner, installation } = ports.github.repository;
  const reading = { ...found, source, home: { owner, installation } };
  // Any pass may be the first to read a policy, before the pushes of the agents that it drops have been looked at.
  const dropped =
    stored.lastValid && "policy" in found.parsed ? unlistedAgents(stored.lastValid, found.parsed.policy) : [];
  const marks: Commit = dropped.map((id) => ["mark", `unlisted/${ports.repository}/${id}`, ports.now()]);
  await ports.commit([...marks, ["policy", reading, at, fallback]]);
  return policyInForce(reading, fallback ?? stored.lastValid, from);
}

/** The policy as it is now, and where it was looked for. */
export async function readCurrentPolicy(ports: Ports, sweep = false): Promise<[PolicyInForce, PolicySource | null]> {
  const at = ports.now();
  const from = await ports.github.readPolicySource();
  return [await readPolicy(ports, from, at, sweep), from];
}

/** The policy just before a branch moved on from `tip`, so that nothing is judged by a policy that it brought along. */
export async function policyBefore(ports: Ports, source: PolicySource, { name, tip }: Branch): Promise<PolicyInForce> {
  const [file = null] =
    name === source.defaultBranch.name ? await ports.github.readObjectIds([`${tip}:${POLICY_PATH}`]) : [source.file];
  return readPolicy(ports, { ...source, file }, LONG_AGO);
}

/** Null if the pull request leaves the policy alone. The file is validated and never obeyed. */
export async function readProposedPolicy(
  ports: Ports,
  live: LivePullRequest,
  mergeBase: Oid | null,
  action: PullRequestAction | null,
): Promise<ProposedPolicy | null> {
  if (live.base !== live.defaultBranch.name || mergeBase === null || mergeBase === live.head) return null;
  const change = action?.changes.find((one) => "path" in one && one.path === POLICY_PATH);
  const [before, after] = action
    ? [change?.before?.oid, change?.after?.oid]
    : await ports.github.readObjectIds([mergeBase, live.head].map((commit) => `${commit}:${POLICY_PATH}`));
  if (before === after) return null;
  const found = await find(ports, { ...live, file: after ?? null }, await ports.state.loadPolicy(), "peek");
  const { parsed, own } = found;
  if ("policy" in parsed) return { digest: digest(parsed.policy), policy: parsed.policy };
  // A floor that cannot be used is in the way with or without this change.
  if (found.required) return own && "problems" in own ? own : { digest: digest(parsed) };
  if (found.origin === "repository") return parsed;
  return { problems: parsed.problems.map((one) => ({ ...one, message: `the organization's policy: ${one.message}` })) };
}

async function readAnew(ports: Ports, from: PolicySource | null, stored: StoredPolicy): Promise<Found> {
  const { written, own, floor, ...found } = await find(ports, from, stored, "pin");
  const { lastValid } = stored;
  if (found.origin === "repository") {
    const repairs = "problems" in found.parsed && (floor || isFloored(ports, stored));
    return repairs ? { ...found, fallback: repairFallback(lastValid, floor) } : found;
  }
  const fallback = own && "policy" in own ? shutFallback(lastValid, own.policy) : undefined;
  if (!found.unguarded) return { ...found, fallback, lasting: true };
  const last = { ...stored, lastValid: fallback ?? lastValid };
  return { ...found, ...unguardedFallback(last, written && (await resolveLogins(ports, written, "peek"))) };
}

function find(
  ports: Ports,
  from: PolicySource | null,
  stored: StoredPolicy,
  mode: "pin" | "peek",
): Promise<FoundPolicy> {
  // What a former owner required does not follow the repository.
  const atHome = !wasTransferred(stored, ports.github.repository);
  return findPolicy(ports.github, ports.appId, from, {
    lasting: atHome && mode === "pin" && isLasting(stored),
    floored: atHome && isFloored(ports, stored),
    resolve: (parsed) => resolveLogins(ports, parsed, mode),
  });
}

function isFloored({ github }: Ports, { lastValid }: StoredPolicy): boolean {
  return !isShared(github.repository) && lastValid !== null && floorOf(lastValid) !== undefined;
}

/** A login keeps the id that it had when a policy in force first named it, so whoever takes the name later gains nothing. */
async function resolveLogins(ports: Ports, parsed: ParsedPolicy, mode: "pin" | "peek"): Promise<ParsedPolicy> {
  if ("problems" in parsed) return parsed;
  const logins = new Set<string>();
  mapUsers(parsed.policy, (user) => {
    if (typeof user === "string") logins.add(user);
    return user;
  });
  if (logins.size > MAX_LOGINS) return wholeFileProblem(`it names more than ${MAX_LOGINS} logins; use teams or ids`);
  const pins = new Map([...KNOWN_AGENTS, ...(await ports.state.loadPins())]);
  for (const login of [...logins].filter((one) => !pins.has(one))) {
    const account = await ports.github.readAccount(login);
    if (account === null) return wholeFileProblem(`GitHub has no account named ${login}; a bot's login ends in [bot]`);
    if (mode === "pin") await ports.commit([["pin", login, account.id]]);
    pins.set(login, account.id);
  }
  return { policy: mapUsers(parsed.policy, (user) => (typeof user === "string" ? (pins.get(user) as number) : user)) };
}
