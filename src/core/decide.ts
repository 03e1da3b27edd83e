import type { Action } from "./action.ts";
import { disqualification, type Parties, type Rights } from "./approver.ts";
import { type InForce, mismatches } from "./binding.ts";
import type { Policy } from "./policy.ts";
import type { Approval, Denial } from "./proposal.ts";
import { type Obstacle, type Reason, type Verdict, verdictOf } from "./verdict.ts";

/** Everything that a verdict depends on. No title, body, label or commit message is among it. */
export interface Facts extends InForce, Parties {
  governed: boolean;
  action: Action | null;
  policy: Policy;
  obstacles: Obstacle[];
  approvals: (Approval & { rights: Rights })[];
  denials: Denial[];
  now: number;
}

export function decide(facts: Facts): Verdict {
  if (!facts.governed) return verdictOf([{ code: "not-governed" }]);
  const refusals: Reason[] = [
    ...facts.obstacles,
    ...facts.denials.map(({ by, why }): Reason => ({ code: "denied", by, why })),
  ];
  const valid = facts.approvals.filter((approval) => objections(approval, facts).length === 0);
  if (valid.length === 0) refusals.push(...whyUnapproved(facts));
  if (refusals.length > 0) return verdictOf(refusals);
  const by = valid.map((approval) => approval.by);
  const involved = [facts.author, ...facts.pushers].map((account) => account?.id);
  return verdictOf([{ code: "authorized", by, selfApproved: by.every(({ id }) => involved.includes(id)) }]);
}

export function expiry(approval: Approval, policy: Policy): number {
  return approval.at + policy.expires.pull_request;
}

/** Why this approval does not count now. */
function objections(approval: Facts["approvals"][number], facts: Facts): Reason[] {
  const { by, binding, lost, rights } = approval;
  const broken = mismatches(binding, facts);
  const earlier = lost.filter(({ code }) => !broken.some((mismatch) => mismatch.code === code));
  if (broken.length + earlier.length > 0) return [...broken, ...earlier].map((mismatch) => ({ ...mismatch, by }));
  const at = expiry(approval, facts.policy);
  if (facts.now >= at) return [{ code: "approval-expired", by, at }];
  const why = disqualification(by, rights, facts.policy, facts);
  return why ? [{ code: "approval-needed", uncounted: [{ by, why }] }] : [];
}

function whyUnapproved(facts: Facts): Reason[] {
  const found = facts.approvals.flatMap((approval) => objections(approval, facts));
  const lost = found.filter(({ code }) => code !== "approval-needed");
  if (lost.length > 0 || (facts.digest === null && facts.obstacles.length > 0)) return lost;
  const uncounted = found.flatMap((reason) => (reason.code === "approval-needed" ? reason.uncounted : []));
  return [{ code: "approval-needed", uncounted }];
}
