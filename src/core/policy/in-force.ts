import { z } from "zod";
import type { PullRequestAction } from "../action/pull-request-action.ts";
import { asWritten } from "../as-written.ts";
import { digest } from "../digest.ts";
import { GitHubError } from "../errors.ts";
import { SHARED_REPOSITORY } from "../github-site.ts";
import { Digest, type Oid } from "../ids.ts";
import { WirePolicy } from "../ledger/wire-documents.ts";
import type { Repository } from "../repository.ts";
import type { Obstacle } from "../verdict/verdict.ts";
import { distinct } from "./fields.ts";
import { isIncluding } from "./glob.ts";
import { everyAgent, topOf, underFloor } from "./layers.ts";
import type { ParsedPolicy } from "./parse-policy.ts";
import { DEFAULT_POLICY, type Policy } from "./policy.ts";
import { Problem } from "./problem.ts";

export interface Branch {
  name: string;
  tip: Oid;
}

/** What keeps someone who can write from changing a branch alone. */
export interface BranchGuard {
  branch: string;
  review: boolean;
  /** The apps to which rulesets pin the check. Null if GitHub would not list the rules. */
  apps: number[] | null;
  /** Classic protection requires the check. Only REST tells from which app. */
  classic: boolean;
}

/** What of it guards this policy. Whatever holds the token of someone with a key can give GitHub's review. */
export function guardOf(policy: Policy | undefined, guard: BranchGuard | null): BranchGuard | null {
  return guard && policy?.approvers.keys ? { ...guard, review: false } : guard;
}

/** Where the policy is, by the ids of the blobs, so that a push that leaves it alone costs no second request. */
export interface PolicySource {
  defaultBranch: Branch;
  file: Oid | null;
  /** Null if the App sees no such repository. */
  shared: { id: number; file: Oid | null; guard: BranchGuard | null } | null;
  /** GitHub would not say whether there is one. */
  sharedForbidden?: boolean;
}

/** Kept as written, since the order of a rule's keys decides its place in a policy, and so the policy's digest. */
export const KeptPolicy: z.ZodType<Policy> = asWritten(WirePolicy.extend({ observing: WirePolicy.shape.floor }));

/** The policy file as it was read. */
export const PolicyReading = z.object({
  /** A digest of the ids of the blobs that it was read from. */
  source: Digest,
  parsed: z.union([z.object({ policy: KeptPolicy }), z.object({ problems: z.array(Problem) })]),
  /** Whose file has the problems, or else the first that has a policy. */
  origin: z.enum(["repository", "organization", "defaults"]),
  /** The repository has its own file, and the organization's bears on it all the same. */
  follows: z.literal(true).optional(),
  /** The problems are those of a required policy. */
  required: z.literal(true).optional(),
  /** The organization's repository, as `owner/.github`, while anyone could write its policy. `parsed` then has a problem. */
  unguarded: z.string().optional(),
  /** An organization's policy was obeyed or has governed something, so deleting it from an open branch changes nothing. */
  lasting: z.boolean().optional(),
  /** Whose the repository was. */
  home: z.object({ owner: z.string(), installation: z.number() }).optional(),
});
export type PolicyReading = z.infer<typeof PolicyReading>;

export interface StoredPolicy {
  reading: PolicyReading | null;
  lastValid: Policy | null;
}

export interface PolicyInForce {
  /** While the file is invalid this is the last valid policy, or else the defaults. */
  policy: Policy;
  digest: Digest;
  invalid: Extract<Obstacle, { code: "policy-invalid" }> | null;
  /** Read this and not the policy's own, which may be that of an earlier file. */
  mode: Policy["mode"];
  /** Changes whenever a verdict could. */
  key: Digest;
}

export function policyInForce(
  reading: PolicyReading,
  lastValid: Policy | null,
  from: PolicySource | null,
): PolicyInForce {
  const { parsed, origin, unguarded, required } = reading;
  const policy = "policy" in parsed ? parsed.policy : (lastValid ?? DEFAULT_POLICY);
  const place = {
    organization: origin === "organization",
    ...(unguarded && { unguarded }),
    ...(required && { required }),
  };
  const invalid = "problems" in parsed ? { code: "policy-invalid" as const, ...parsed, ...place } : null;
  const key = digest([policy, invalid, from?.defaultBranch.name]);
  return { policy, digest: digest(policy), invalid, mode: modeInDoubt({ reading }), key };
}

/** The mode by what was last read, which is all that failed work has. An invalid or unread policy enforces. */
export function modeInDoubt({ reading }: Pick<StoredPolicy, "reading">): Policy["mode"] {
  return reading && "policy" in reading.parsed ? reading.parsed.policy.mode : "enforce";
}

/** The organization's repository, from which this one would inherit. Unless it is `needed`, it may be hidden. */
export function sharedOf(
  { id, owner }: Repository,
  from: PolicySource | null,
  needed: boolean,
): PolicySource["shared"] {
  if (from?.sharedForbidden && needed) {
    throw new GitHubError(
      `GitHub forbids the App to read ${owner}/${SHARED_REPOSITORY}, which may hold the policy. Add the App's address to the IP allow list`,
    );
  }
  return from?.shared && from.shared.id !== id ? from.shared : null;
}

/**
 * Whether a reading may be outdated although its blobs are the same. They do not show the app to which classic
 * protection pins the check, and an invalid policy may only have named an account that did not exist yet.
 */
export function isDoubtful(reading: PolicyReading, shared: PolicySource["shared"], sweep: boolean): boolean {
  const classic = (reading.origin !== "repository" || reading.follows) && shared?.guard?.classic === true;
  return reading.unguarded ? classic === true : (sweep && classic) || "problems" in reading.parsed;
}

/** An account that is renamed keeps its installation, and one that installs the App anew keeps its name. */
export function wasTransferred({ reading }: StoredPolicy, { owner, installation }: Repository): boolean {
  const home = reading?.home;
  return home !== undefined && home.installation !== installation && home.owner.toLowerCase() !== owner.toLowerCase();
}

export function isLasting({ reading }: StoredPolicy): boolean {
  return reading?.origin === "organization" && reading.lasting !== false;
}

/** What counts as the last valid policy while the organization's is unguarded. `file` is what that one says. */
export function unguardedFallback(stored: StoredPolicy, file?: ParsedPolicy): { fallback: Policy; lasting: boolean } {
  // A reading with no `lasting` is from a release that obeyed the file without asking what guarded it.
  const unchecked = stored.reading?.origin === "organization" && stored.reading.lasting === undefined;
  const last = stored.lastValid ?? DEFAULT_POLICY;
  const base = unchecked ? governAlso(DEFAULT_POLICY, last) : last;
  const fallback = file && "policy" in file ? governAlso(base, file.policy) : base;
  return { fallback, lasting: isLasting(stored) || digest(fallback) !== digest(base) };
}

/** The last valid policy while the organization's cannot be used. Nothing passes, but the repository can govern more. */
export function shutFallback(lastValid: Policy | null, own: Policy): Policy {
  return lastValid ? governAlso(lastValid, own) : own;
}

/** The last valid policy while the repository's own is invalid. Its repair is held to the floor as it is now. */
export function repairFallback(lastValid: Policy | null, floor: Policy | undefined): Policy {
  const { required, ...top } = topOf(lastValid ?? DEFAULT_POLICY);
  if (!floor) return top;
  return required ? floor : underFloor(top, floor);
}

/** The accounts that the later policy no longer lists as agents, or as having a key. */
export function unlistedAgents(earlier: Policy, later: Policy): number[] {
  const kept = new Set(governedBy(later));
  return governedBy(earlier).filter((id) => !kept.has(id));
}

function governedBy(policy: Policy): number[] {
  const { keys = [] } = policy.approvers;
  return [...everyAgent(policy).flatMap(([, { users }]) => users), ...keys.map(({ user }) => user)].map(Number);
}

/** The policy that a merge would put in force, or what is wrong with it. An earlier release kept only its digest. */
export const ProposedPolicy = z.union([
  z.object({ digest: Digest, policy: KeptPolicy.optional() }),
  z.object({ problems: z.array(Problem) }),
]);
export type ProposedPolicy = z.infer<typeof ProposedPolicy>;

/** What merging a change to the policy file would do. `voids` is null where the meaning stays. */
export type PolicyPreview = { voids: number | null };

/** An invalid policy shuts the gate, whether it is in force or a merge would put it there. A repair alone gets by. */
export function policyObstacles(
  { invalid }: PolicyInForce,
  action: PullRequestAction | null,
  proposed: ProposedPolicy | null,
): Obstacle[] {
  const inForce = invalid ? [invalid] : [];
  if (proposed && "problems" in proposed)
    return [...inForce, { code: "policy-invalid", problems: proposed.problems, organization: false, proposed: true }];
  return proposed && action?.changes.length === 1 && !invalid?.required ? [] : inForce;
}

/** No policy file can give an agent this name. */
const NAME = "(unguarded)";
const MAX_KEPT = 500;

/**
 * `base`, governing also whatever `unguarded` would. That is all that is taken from a file that anyone could have
 * written. Nothing that `base` governs is let go, so a later edit of the file cannot undo this.
 */
function governAlso(base: Policy, unguarded: Policy): Policy {
  const { outsiders, trusted: bots = [], ...rest } = base;
  const [known, named] = [Object.values(base.agents), Object.values(unguarded.agents)];
  const listed = new Set(governedBy(base));
  const users = governedBy(unguarded).filter((user) => !listed.has(user));
  const lists = new Set(known.map(({ branches }) => JSON.stringify(branches)));
  const branches = named
    .flatMap((agent) => (lists.has(JSON.stringify(agent.branches)) ? [] : agent.branches))
    .filter(isIncluding);
  const kept = base.agents[NAME];
  const added = { users: extend(kept?.users, users), branches: extend(kept?.branches, branches) };
  const trusted = bots.filter((bot) => unguarded.trusted?.includes(bot));
  return {
    ...rest,
    govern: unguarded.govern === "everyone" ? "everyone" : base.govern,
    agents: users.length + branches.length > 0 ? { ...base.agents, [NAME]: added } : base.agents,
    ...(outsiders && unguarded.outsiders ? { outsiders } : {}),
    ...(trusted.length > 0 ? { trusted } : {}),
  };
}

function extend<T extends string | number>(kept: T[] | undefined, more: T[]): T[] {
  return distinct([...new Set([...(kept ?? []), ...more])].slice(0, MAX_KEPT));
}
