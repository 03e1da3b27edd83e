/** Whom a proposal waits for. It fills reviewers' lists and labels, and no verdict reads it. */

import { hasKey } from "../policy/agents.ts";
import { actorsOf, countsFor, exclusion, type Requirement, type Rights, ROLES } from "../policy/approver.ts";
import { everyAgent } from "../policy/layers.ts";
import type { Decision } from "../thread/result.ts";
import { type Proposal, stands } from "../thread/state.ts";
import { capabilitiesOf, wholeRequirements } from "./assess.ts";
import { expiry, lifetime } from "./decide.ts";
import type { Asks } from "./report.ts";
import type { Label } from "./standing.ts";
import type { ReasonCode } from "./verdict.ts";

/** Of each list, so that the marker leaves room for the summary. */
const MAX_LISTED = 40;

const CLEARED_BY_A_YES: string[] = [
  "approval-needed",
  "approval-expired",
  "no-criterion",
  "digest-mismatch",
  "revision-mismatch",
  "session-mismatch",
] satisfies ReasonCode[];

/** These go without a push or another contract, so an approval that is given meanwhile still holds. */
const PASSING_BY: string[] = ["obligation-open", "shared-head"] satisfies ReasonCode[];

/** Whether a person's yes is wanted, and would not be wasted. */
export function waitsForYes(reasons: string[]): boolean {
  const lasting = reasons.filter((code) => !PASSING_BY.includes(code));
  return lasting.length > 0 && lasting.every((code) => CLEARED_BY_A_YES.includes(code));
}

/** Nothing in it moves with the clock, so it never causes a check to be written again. */
export function asksOf(proposal: Proposal, decision: Decision, name?: string): Asks | undefined {
  const { verdict, assessment, parties, contract, action, facts } = decision;
  const { policy } = contract;
  if (proposal.digest === null || !waitsForYes(verdict.reasons.map(({ code }) => code))) return undefined;
  const approvals = proposal.approvals.filter(({ waives }) => waives === null);
  const holding = approvals.filter((one) => stands(one) && expiry(one, policy, action) > facts.now);
  const allowing = verdict.reasons.some(({ code }) => code === "no-criterion");
  const done = allowing ? [] : holding.filter(({ explicit }) => explicit || assessment.class !== "critical");
  const ruledOut = [parties.author ?? [], parties.pushers, parties.requesters]
    .flat()
    .filter((account) => !account.bot && exclusion(account, policy, parties) !== null);
  const agents = everyAgent(policy).flatMap(([, { users }]) => users.filter((user) => typeof user === "number"));
  const deadlines = [
    ...holding.map((one) => expiry(one, policy, action)),
    ...capabilitiesOf(policy, parties).flatMap(({ expires }) => expires ?? []),
  ];
  // Its giver is shown only what has changed since, and a key holder's unsigned approval may be their agent's.
  const own = approvals.filter(({ by, signed }) => signed || !hasKey(by, policy));
  const earlier = new Map(own.map(({ by, binding }) => [by.id, binding.digest]));
  return {
    agent: (proposal.agent ?? actorsOf(parties)[0])?.login ?? null,
    class: assessment.class,
    ...(name !== undefined && { name: [...name].slice(0, 100).join("") }),
    ...(proposal.steadySince !== undefined && { since: proposal.steadySince }),
    lasts: lifetime(policy, action),
    ...(deadlines.length > 0 && { expires: Math.min(...deadlines) }),
    pool: unionOf([...verdict.shortfalls, ...(allowing ? wholeRequirements(assessment) : [])]),
    not: [...new Set([...done.map(({ by }) => by.id), ...ruledOut.map(({ id }) => id), ...agents])].slice(
      0,
      MAX_LISTED,
    ),
    earlier: [...earlier].slice(-MAX_LISTED).map(([by, digest]) => ({ by, digest })),
  };
}

/** Where too many are named it stands for all who can write. */
function unionOf(requirements: Requirement[]): Asks["pool"] {
  const pools = requirements.map(({ pool }) => pool);
  const users = [...new Set(pools.flatMap(({ users }) => users.filter((user) => typeof user === "number")))];
  const teams = [...new Set(pools.flatMap(({ teams }) => teams))];
  const least = ROLES.flatMap((role) => pools.find(({ permission }) => permission === role)?.permission ?? [])[0];
  const permission = Math.max(users.length, teams.length) > MAX_LISTED ? "write" : (least ?? null);
  return { permission, users: users.slice(0, MAX_LISTED), teams: teams.slice(0, MAX_LISTED) };
}

export function labelFor({ earlier }: Asks, digest: Proposal["digest"]): Label {
  return earlier.some((one) => one.digest !== digest) ? "countersign:changed" : "countersign:waiting";
}

export function isAsked({ pool, not, class: risk }: Asks, id: number, rights: Rights): boolean {
  const requirement: Requirement = { approvals: 1, pool, source: { kind: "class", class: risk } };
  return !not.includes(id) && countsFor(requirement, { id, login: "", bot: false }, rights);
}
