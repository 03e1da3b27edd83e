/**
 * Which file is a repository's policy, for the App and for its clients alike. It is read by its blob's id, since
 * Probot's `context.config()` does not say what it read.
 */

import { GitHubError } from "../core/errors.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import type { Oid } from "../core/ids.ts";
import { type BranchGuard, guardOf, type PolicyReading, type PolicySource, sharedOf } from "../core/policy/in-force.ts";
import { underFloor } from "../core/policy/layers.ts";
import {
  asOrganizations,
  asRepositorys,
  isRequired,
  MAX_POLICY_BYTES,
  type ParsedPolicy,
  type PolicyFile,
  parseExtending,
  parsePolicyInSteps,
  wholeFileProblem,
} from "../core/policy/parse-policy.ts";
import { DEFAULT_POLICY, type Policy } from "../core/policy/policy.ts";
import type { Repository } from "../core/repository.ts";
import { inTurns } from "./turns.ts";

/** A repository in which a policy is looked for. */
export interface PolicyHolder {
  repository: Repository;
  readBlob(id: Oid, maxBytes: number): Promise<Buffer | "missing" | "not-a-file" | "too-large">;
  isGuarded(guard: BranchGuard | null, appId: number): Promise<boolean>;
  sibling(id: number, name: string): PolicyHolder;
}

export type FoundPolicy = Omit<PolicyReading, "source"> & {
  /** What an unguarded file says. */
  written?: ParsedPolicy;
  /** The repository's own file, where the problems are the organization's and it can be read without that. */
  own?: ParsedPolicy;
  /** The required policy, where the problems are the repository's. */
  floor?: Policy;
};

/** What no file shows. */
export interface Memory {
  /** The organization's file has been obeyed, so deleting it from an unguarded branch gives a problem. */
  lasting?: boolean;
  /** It has been a floor here, and stays one until a guarded branch shows that it is none. */
  floored?: boolean;
  /** Gives each login its id. */
  resolve?(parsed: ParsedPolicy): Promise<ParsedPolicy>;
}

/** The policy that holds: the repository's own, with what it extends and under its floor, or else the organization's. */
export async function findPolicy(
  github: PolicyHolder,
  appId: number,
  from: PolicySource | null,
  memory: Memory = {},
): Promise<FoundPolicy> {
  const { resolve = async (parsed: ParsedPolicy) => parsed } = memory;
  const file = from?.file ? await readPolicyFile(github, from.file) : null;
  const alone = file && (await inTurns(parsePolicyInSteps(file)));
  if (isShared(github.repository))
    return alone ? { origin: "repository", parsed: await resolve(asOrganizations(alone)) } : DEFAULTS;

  const wanted = !alone || alone.extending === true;
  const shared = await readShared(github, appId, from, wanted, { ...memory, lasting: memory.lasting && !alone });
  if (!shared) {
    if (!alone) return DEFAULTS;
    return { origin: "repository", parsed: await resolve(asRepositorys(alone)), ...(wanted && { follows: true }) };
  }
  const { file: base, required, ...found } = shared;
  const organization = await resolve(found.parsed);
  if ("problems" in organization) {
    const own = alone && !alone.extending && { own: await resolve(asRepositorys(alone)) };
    const flags = { ...(required && { required }), ...(alone && { follows: true as const }) };
    return { ...found, origin: "organization", parsed: organization, ...flags, ...own };
  }
  if (!alone) return { origin: "organization", parsed: organization };
  const whole = alone.extending ? await inTurns(parseExtending(file, base as PolicyFile)) : alone;
  const enforces = alone.extending && "policy" in whole && whole.policy.mode === "enforce";
  const exposed = enforces && isOnlyObserved(organization.policy, from);
  const own = exposed ? wholeFileProblem(ONLY_OBSERVED) : await resolve(asRepositorys(whole));
  const place = { origin: "repository", follows: true } as const;
  if ("policy" in own) return { ...place, parsed: { policy: underFloor(own.policy, organization.policy) } };
  return { ...place, parsed: own, ...(required && { floor: organization.policy }) };
}

const ONLY_OBSERVED =
  `mode: the organization's policy only observes, so its check keeps no agent from editing what this would enforce. ` +
  `Have the default branch of its ${SHARED_REPOSITORY} repository require a review, or do without extends`;

/** Whether all that guards the organization's file is a check which, by that file, blocks nothing. */
function isOnlyObserved(policy: Policy, from: PolicySource | null): boolean {
  return policy.mode === "observe" && !from?.shared?.guard?.review;
}

const DEFAULTS: FoundPolicy = { parsed: { policy: DEFAULT_POLICY }, origin: "defaults" };

export function isShared({ name }: Pick<Repository, "name">): boolean {
  return name.toLowerCase() === SHARED_REPOSITORY;
}

type Shared = Pick<FoundPolicy, "parsed" | "unguarded" | "written"> & { file?: PolicyFile; required: boolean };

/** The organization's policy. Null if it has none, or one that is neither `wanted` nor required. */
async function readShared(
  holder: PolicyHolder,
  appId: number,
  from: PolicySource | null,
  wanted: boolean,
  { lasting = false, floored = false }: Memory,
): Promise<Shared | null> {
  const shared = sharedOf(holder.repository, from, wanted || floored);
  const name = `${holder.repository.owner}/${SHARED_REPOSITORY}`;
  if (!shared && floored) {
    const unseen = `the App no longer sees ${name}. Give it access again. To do without the policy, delete the file there and keep that repository`;
    return { parsed: wholeFileProblem(unseen), required: true };
  }
  if (!shared || !(shared.file || lasting || floored)) return null;
  const github = holder.sibling(shared.id, SHARED_REPOSITORY);
  const file = shared.file ? await readPolicyFile(github, shared.file) : undefined;
  const written = file && asOrganizations(await inTurns(parsePolicyInSteps(file)));
  const says = file !== undefined && isRequired(file, written as ParsedPolicy);
  if (!wanted && !says && !floored) return null;
  const policy = written && "policy" in written ? written.policy : undefined;
  if (await github.isGuarded(guardOf(policy, shared.guard), appId)) {
    const required = says || (floored && !policy);
    return written && (wanted || required) ? { parsed: written, file, required } : null;
  }
  const lacks = policy?.approvers.keys
    ? "does not require this App's check"
    : "requires neither this App's check nor a review";
  const parsed = wholeFileProblem(`the default branch of ${name} ${lacks}`);
  return { parsed, unguarded: name, written, required: says || floored };
}

async function readPolicyFile(github: PolicyHolder, id: Oid): Promise<PolicyFile> {
  const blob = await github.readBlob(id, MAX_POLICY_BYTES);
  if (blob === "missing") throw new GitHubError(`GitHub has no blob ${id}, which it named as the policy`);
  return blob;
}
