import { type Account, isAmong } from "../ids.ts";
import type { RiskClass } from "../verdict/risk-class.ts";
import { hasKey, isPerson } from "./agents.ts";
import { distinct } from "./fields.ts";
import { layersOf } from "./layers.ts";
import type { Sourced } from "./origin.ts";
import type { Policy } from "./policy.ts";
import type { Pool } from "./pool.ts";

export const ROLES = ["none", "read", "triage", "write", "maintain", "admin"] as const;
export type Role = (typeof ROLES)[number];

/** What GitHub says that someone may do, as of now. */
export interface Rights {
  role: Role;
  /** Those of the teams in question that they are an active member of. */
  teams: string[];
}

export const NO_RIGHTS: Rights = { role: "none", teams: [] };

/** So many approvals from this pool. One approval can count towards several requirements. */
export interface Requirement extends Sourced {
  approvals: number;
  pool: Pool;
  source:
    | { kind: "class"; class: RiskClass }
    | { kind: "rule"; paths: string[] }
    | { kind: "call"; id: string }
    | OwnersSource;
}

export type Inability = "unknown" | "cannot-write" | "empty" | "ruled-out";

/** What makes GitHub skip a line. `text` is the word at fault. */
export type LineFault = { why: "pattern" | "owner"; text: string } | { why: "encoding" };

/** Why a line, or one of its owners, can give no approval. `text` is the owner, or the limit that the file passes. */
export type OwnersFault = LineFault | { why: Inability | "address" | "too-large"; text: string };

/** What asks for a code owner's approval. `path` is the first of their paths. */
export interface OwnersSource {
  kind: "owners";
  path: string;
  /** Why an admin may approve for them. `line` is null where the whole file is at fault. */
  standIn?: { line: number | null; faults: OwnersFault[] };
}

/** Who made the proposal what it is, by authenticated account. */
export interface Parties {
  author: Account | null;
  /** Every agent that opened it or pushed to it. */
  agents: Account[];
  /** Those whose push changed the digest. */
  pushers: Account[];
  /** Some push could not be attributed. */
  unattributed: boolean;
  /** Those who set the agent to work. */
  requesters: Account[];
  /** The policy's agents whose capabilities also apply, for a mark or an act that makes them no party. */
  limitedAs?: string[];
  /** The `/allow`s, by comment, and the objectives, by `objectiveKey`, whose givers could no longer approve or have withdrawn. */
  lapsed?: string[];
}

export const NOBODY: Parties = { author: null, agents: [], pushers: [], unattributed: false, requesters: [] };

/** The ways in which `exclude` rules someone out. */
export type Exclusion = "author" | "pusher" | "requester";
export type Disqualification = "agent" | "permission" | Exclusion;

export function isExclusion(why: string | null): why is Exclusion {
  return why === "author" || why === "pusher" || why === "requester";
}

/** How many approvals people who are ruled out make together. Each takes two of them, one an admin. */
export function pairsAmong(admins: boolean[]): number {
  return Math.min(admins.filter(Boolean).length, Math.floor(admins.length / 2));
}

/** The accounts that capabilities and criteria attach to. An agent that works under a person's account is that person. */
export function actorsOf({ agents, author }: Parties): Account[] {
  return agents.length > 0 || author === null ? agents : [author];
}

export function hasRole(rights: Rights, role: Role): boolean {
  return ROLES.indexOf(rights.role) >= ROLES.indexOf(role);
}

export function countsFor({ pool, source }: Requirement, account: Account, rights: Rights): boolean {
  const named = pool.users.includes(account.id) || pool.teams.some((team) => rights.teams.includes(team));
  // GitHub ignores a code owner who cannot write.
  if (named && hasRole(rights, source.kind === "owners" ? "write" : "read")) return true;
  return pool.permission !== null && hasRole(rights, pool.permission);
}

/** Why someone is not an approver of a proposal that has these requirements. */
export function disqualification(
  { by, rights }: { by: Account; rights: Rights },
  requirements: Requirement[],
  policy: Policy,
  parties: Parties,
): Disqualification | null {
  if (!isPerson(by, policy)) return "agent";
  if (!requirements.some((requirement) => countsFor(requirement, by, rights))) return "permission";
  return exclusion(by, policy, parties);
}

/** Why someone cannot approve this proposal, whatever their rights. */
export function exclusion(by: Account, policy: Policy, parties: Parties): Disqualification | null {
  if (!isPerson(by, policy)) return "agent";
  const causes = layersOf(policy).map((layer) => exclusionUnder(layer, by, parties));
  return causes.find((cause) => cause !== null) ?? null;
}

/** Whom some layer of the policy rules out. */
export function excludedBy(policy: Policy): Policy["approvers"]["exclude"] {
  return distinct(layersOf(policy).flatMap(({ approvers }) => approvers.exclude));
}

function exclusionUnder(policy: Policy, by: Account, parties: Parties): Exclusion | null {
  const { exclude, self } = policy.approvers;
  if (self === "signed" && hasKey(by, policy)) return null;
  if (exclude.includes("author") && parties.author?.id === by.id) return "author";
  if (exclude.includes("pushers") && isAmong(parties.pushers, by)) return "pusher";
  if (exclude.includes("requester") && isAmong(parties.requesters, by)) return "requester";
  return null;
}

/** Why whoever wrote a comment cannot be an approver of anything. */
export function impersonal({ by, viaApp }: { by: Account; viaApp: boolean }, policy: Policy): "agent" | "app" | null {
  return !isPerson(by, policy) ? "agent" : viaApp ? "app" : null;
}
