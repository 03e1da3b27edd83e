/** Whether a green can stand while news of its thread waits unread for a rate limit. This orders work, and grants nothing. */

import type { Account } from "./ids.ts";
import { countsFor, hasRole, type Requirement, type Rights } from "./policy/approver.ts";
import { layersOf, withObserving } from "./policy/layers.ts";
import type { Policy } from "./policy/policy.ts";
import type { Command } from "./thread/command.ts";
import type { Notice } from "./thread/notice.ts";

/** What someone has only `said` casts doubt unless they turn out to be a bystander. */
export type Doubt = "none" | "said" | "firm";

const HARMLESS: Command["name"][] = [
  "approve",
  "countersign",
  "dispatch",
  "propose",
  "claim",
  "done",
  "malformed",
  "near-miss",
];

/** Whether a green may have to go for this notice. One that is known not to can wait unread, and the green can stand. */
export function doubtOf(notice: Notice): Doubt {
  if (notice.kind === "status-tampered") return "none";
  if (notice.kind === "commented") {
    const { by, commands } = notice.comment;
    if (by.bot || commands.every(({ name }) => HARMLESS.includes(name))) return "none";
  }
  return speakerOf(notice) ? "said" : "firm";
}

/** The person who wrote a comment, or edited or deleted their own. */
export function speakerOf(notice: Notice): Account | null {
  const by = notice.kind === "commented" ? notice.comment.by : notice.kind === "tampered" ? notice.by : null;
  return by && !by.bot ? by : null;
}

/** One for each pool that the policy has, whatever a proposal touches. */
export function everyRequirement(policy: Policy): Requirement[] {
  const pools = layersOf(withObserving(policy)).flatMap(({ approvers, risk, calls = [] }) => [
    approvers,
    ...[...risk, ...calls].flatMap((rule) => rule.approvers ?? []),
  ]);
  return pools.map((pool) => ({ approvals: 1, pool, source: { kind: "rule", paths: [] } }));
}

/** Whether this person can say no to nothing in the repository. A code owner has to be able to write. */
export function isBystander(by: Account, rights: Rights, policy: Policy): boolean {
  return !hasRole(rights, "write") && !everyRequirement(policy).some((one) => countsFor(one, by, rights));
}
