import type { Action } from "../action/action.ts";
import { hasKey } from "../policy/agents.ts";
import {
  countsFor,
  disqualification,
  hasRole,
  isExclusion,
  pairsAmong,
  type Requirement,
  type Rights,
} from "../policy/approver.ts";
import { type Contract, type Obligation, obligationsOf } from "../policy/contract.ts";
import { layersOf } from "../policy/layers.ts";
import { originOf, type Sourced } from "../policy/origin.ts";
import type { Policy } from "../policy/policy.ts";
import type { Approval, Denial } from "../thread/state.ts";
import { type Assessment, assess, type Circumstances, capabilitiesOf, isWorkOf, type Judged } from "./assess.ts";
import { type InForce, mismatches } from "./binding.ts";
import { contractUnder, ownersUnder, partiesUnder } from "./layered.ts";
import { bothVerdicts } from "./stricter.ts";
import { type Obstacle, type Reason, type Sample, type Shortfall, type Verdict, verdictOf } from "./verdict.ts";

const SAMPLE = 5;

/**
 * Raise this with any change that gives another verdict for the same facts, and keep the old logic for `replay`. A rule
 * that follows from a new field keeps it, since entries without that field replay as before.
 */
export const LOGIC = 1;

export type Entitled = Approval & { rights: Rights };
type Pairing = { pairs: number; among: Entitled[] };

/** Everything that a verdict depends on. No title, body, label or commit message is among it. */
export interface Facts extends InForce, Circumstances {
  governed: boolean;
  action: Action | null;
  contract: Contract;
  obstacles: Obstacle[];
  /** Approvals and waivers, each with what its giver may do now. */
  approvals: Entitled[];
  denials: Denial[];
  /** One for each set of code owners among the changes that need theirs. */
  owners: Requirement[];
  /** The conclusion or status of the newest run on the head commit, for the obligations that have one. */
  proofs: { check: string; app: number; result: string }[];
  /** How many other proposals have used each agent's capability. */
  uses: Record<string, number>;
  now: number;
}

/** A caller that has assessed these facts already can pass that in. */
export function decide(facts: Facts, assessment: Assessment = assess(facts.action, facts.contract, facts)): Verdict {
  if (!facts.governed) {
    // Whoever's work it is, a policy that it would break fails everyone else's.
    const breaking = facts.obstacles.filter((one) => one.code === "policy-invalid" && one.proposed);
    return verdictOf(breaking.length > 0 ? breaking : [{ code: "not-governed" }]);
  }
  const { contract, owners, approvals } = facts;
  const { policy } = contract;
  const verdicts = layersOf(policy).map((layer, at) => {
    const own = { contract: contractUnder(layer, contract), owners: ownersUnder(layer, policy, owners) };
    const assessed = policy.floor ? (assessment.layers?.[at] as Assessment) : assessment;
    const origin: Tracer = (rule) => originOf(policy, layer, rule);
    return decideLayer({ ...partiesUnder(layer, policy, facts), ...own }, assessed, origin);
  });
  if (!policy.floor) return verdicts[0] as Verdict;
  const pools = [...assessment.requirements, ...owners];
  return bothVerdicts(verdicts, ({ id }) =>
    approvals.some(({ by, rights }) => by.id === id && pools.some((pool) => countsFor(pool, by, rights))),
  );
}

/** Says where the rule of this name came from. */
type Tracer = (rule: string) => Sourced;

function decideLayer(facts: Facts, assessment: Assessment, origin: Tracer): Verdict {
  const requirements = [...assessment.requirements, ...facts.owners];
  const weighed = facts.approvals.map((approval) => ({
    approval,
    against: objections(approval, facts, requirements, assessment),
  }));
  const valid = weighed.filter(({ against }) => against.length === 0).map(({ approval }) => approval);
  const approvals = valid.filter(({ waives }) => waives === null);
  const halves = weighed
    .filter(({ approval, against }) => isHalf(approval, against, assessment))
    .map(({ approval }) => approval);
  const pairings = requirements.map((one) => pairsFor(one, halves, approvals));
  const paired = halves.filter((half) => pairings.some(({ among }) => among.includes(half)));
  // Half an approval that never had its other half is no loss.
  const lone = facts.approvals.filter(({ ruledOut }) => ruledOut).length < 2;
  const objected = weighed.flatMap(({ approval, against }) =>
    approval.waives !== null || paired.includes(approval) || (approval.ruledOut && lone && !halves.includes(approval))
      ? []
      : against,
  );
  const shortfalls = requirements
    .map((requirement, index) => tally(requirement, approvals, pairings[index]?.pairs ?? 0))
    .filter(({ given, approvals }) => given < approvals);

  const refusals: Reason[] = [
    ...facts.obstacles,
    ...facts.denials.map(({ by, why }): Reason => ({ code: "denied", by, why })),
    ...assessment.denied.map(
      ({ id, fit }): Reason => ({ code: "call-denied", entry: id, unread: fit === "unread", ...origin(`calls.${id}`) }),
    ),
    ...inactiveObjectives(facts, origin),
    ...missingCapabilities(facts, assessment, origin),
    ...(assessment.denied.length > 0 ? [] : whyUnapproved(facts, shortfalls, objected)),
    ...(isPermitted(assessment, approvals, halves) ? [] : missingCriteria(assessment)),
    ...openObligations(facts, valid, origin),
  ];
  if (refusals.length > 0) return verdictOf(refusals, assessment.denied.length > 0 ? [] : shortfalls);
  const by = [...approvals, ...paired].map((approval) => approval.by);
  const involved = [facts.author, ...facts.pushers].map((account) => account?.id);
  return verdictOf([
    {
      code: "authorized",
      basis:
        by.length > 0 ? "approval" : assessment.items.some(({ criterion }) => criterion) ? "criterion" : "capability",
      by,
      selfApproved: approvals.some(({ by }) => involved.includes(by.id)),
      ...(paired.length > 0 && { paired: paired.map((half) => half.by) }),
      waived: valid.flatMap(({ waives, by }) => (waives === null ? [] : [{ obligation: waives, by }])),
    },
  ]);
}

/** When it first stops counting for some layer. */
export function expiry(approval: Approval, policy: Policy, action: Action | null): number {
  return approval.at + lifetime(policy, action);
}

export function lifetime(policy: Policy, action: Action | null): number {
  const kind = action === null || action.kind === "pull_request" ? "pull_request" : "dispatch";
  return Math.min(...layersOf(policy).map(({ expires }) => expires[kind]));
}

/** Why this approval or waiver does not count now. */
function objections(approval: Entitled, facts: Facts, requirements: Requirement[], assessment: Assessment): Reason[] {
  const { by, binding, lost, explicit } = approval;
  const { policy } = facts.contract;
  const broken = mismatches(binding, facts);
  const earlier = lost.filter(({ code }) => !broken.some((mismatch) => mismatch.code === code));
  if (broken.length + earlier.length > 0) return [...broken, ...earlier].map((mismatch) => ({ ...mismatch, by }));
  const at = expiry(approval, policy, facts.action);
  if (facts.now >= at) return [{ code: "approval-expired", by, at }];
  if (!approval.signed && hasKey(by, policy))
    return [{ code: "approval-needed", uncounted: [{ by, why: "unsigned" }] }];
  const pools = approval.waives === null ? requirements : requirements.slice(0, 1);
  const why =
    disqualification(approval, pools, policy, facts) ?? (assessment.class === "critical" && !explicit && "bare");
  return why ? [{ code: "approval-needed", uncounted: [{ by, why }] }] : [];
}

/** Whether all that speaks against an approval is that its giver is ruled out. */
function isHalf({ ruledOut, explicit }: Entitled, [objection]: Reason[], assessment: Assessment): boolean {
  const why = objection?.code === "approval-needed" ? objection.uncounted[0]?.why : undefined;
  return ruledOut === true && isExclusion(why ?? null) && (explicit || assessment.class !== "critical");
}

/**
 * Two who are ruled out have each vouched for the other's bytes. Where an admin stands in for code owners there may be
 * no second admin, so anyone's approval makes the pair.
 */
function pairsFor(requirement: Requirement, halves: Entitled[], whole: Entitled[]): Pairing {
  const counts = ({ by, rights }: Entitled): boolean => countsFor(requirement, by, rights);
  const standIn = requirement.source.kind === "owners" && requirement.source.standIn !== undefined;
  const among = standIn ? [...halves, ...whole.filter((one) => !counts(one))] : halves.filter(counts);
  const pairs = pairsAmong(among.map(({ rights }) => hasRole(rights, "admin")));
  return { pairs, among: pairs > 0 ? among : [] };
}

/** People count once, by id. */
function tally(requirement: Requirement, approvals: Entitled[], pairs: number): Shortfall {
  const people = approvals.filter(({ by, rights }) => countsFor(requirement, by, rights)).map(({ by }) => by.id);
  return { ...requirement, given: new Set(people).size + pairs };
}

/** An approval that was lost is the better reason, for as long as it has not been replaced. */
function whyUnapproved(facts: Facts, shortfalls: Shortfall[], objected: Reason[]): Reason[] {
  const unbound = facts.digest === null || facts.session === null;
  if (!unbound && shortfalls.length === 0) return [];
  const lost = objected.filter(({ code }) => code !== "approval-needed");
  if (lost.length > 0 || (unbound && facts.obstacles.length > 0)) return lost;
  const uncounted = objected.flatMap((reason) => (reason.code === "approval-needed" ? reason.uncounted : []));
  return [{ code: "approval-needed", uncounted }];
}

function inactiveObjectives(facts: Facts, origin: Tracer): Reason[] {
  const { objectives, policy } = facts.contract;
  if (objectives.length === 0 && policy.objective === "required")
    return [{ code: "objective-inactive", issue: null, why: "missing", ...origin("objective") }];
  return objectives.flatMap(({ issue, status, agents }): Reason[] => {
    const why = status !== "active" ? status : isWorkOf(agents, facts) ? null : "not-named";
    return why ? [{ code: "objective-inactive", issue, why }] : [];
  });
}

/** Whether an approval that allows counts for the proposal as a whole. One from an approver of some paths only approves. */
function isPermitted(assessment: Assessment, approvals: Entitled[], halves: Entitled[]): boolean {
  const general = assessment.requirements[0] as Requirement;
  const allowing = (all: Entitled[]): Entitled[] => all.filter(({ allows }) => allows);
  const { pairs } = pairsFor(general, allowing(halves), []);
  return assessment.unasked && tally(general, allowing(approvals), pairs).given > 0;
}

function missingCriteria({ overreach, unasked }: Assessment): Reason[] {
  return overreach.length > 0 ? [{ code: "no-criterion", ...sample(overreach), ...(unasked && { unasked }) }] : [];
}

function missingCapabilities(facts: Facts, { items, call }: Assessment, origin: Tracer): Reason[] {
  return capabilitiesOf(facts.contract.policy, facts).flatMap(({ agent, expires, uses }): Reason[] => {
    const outside = (call ? [call] : items).filter(({ forbiddenTo }) => forbiddenTo.includes(agent));
    const lacking = { code: "no-capability", agent, ...origin(`agents.${agent}`) } as const;
    if (expires !== undefined && facts.now >= expires) return [{ ...lacking, why: "expired" }];
    if (uses !== undefined && (facts.uses[agent] ?? 0) >= uses) return [{ ...lacking, why: "used-up" }];
    return outside.length > 0 ? [{ ...lacking, why: sample(outside) }] : [];
  });
}

function openObligations({ contract, proofs }: Facts, valid: Entitled[], origin: Tracer): Reason[] {
  const resultOf = ({ check, app }: Obligation): string | null =>
    proofs.find((proof) => proof.check === check && proof.app === app)?.result ?? null;
  // `/waive` ignores letter case, so it cannot tell `Tests` from `tests`.
  const waived = new Set(valid.map(({ waives }) => waives?.toLowerCase()));
  return obligationsOf(contract)
    .filter((obligation) => resultOf(obligation) !== "success" && !waived.has(obligation.id.toLowerCase()))
    .map((obligation) => ({
      code: "obligation-open",
      obligation,
      result: resultOf(obligation),
      ...(contract.policy.obligations.includes(obligation) && origin(`obligations.${obligation.id}`)),
    }));
}

function sample(items: Judged[]): Sample {
  return { count: items.length, first: items.slice(0, SAMPLE).map(({ path }) => path.text) };
}
