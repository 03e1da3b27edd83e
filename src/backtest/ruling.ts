/** What a backtest takes from `explain`, which its caller hands in, and what that comes to for an approver. */

import type { PullRequestAction } from "../core/action/pull-request-action.ts";
import type { Account, Oid } from "../core/ids.ts";
import type { ChangeKind } from "../core/policy/contract.ts";
import type { Policy } from "../core/policy/policy.ts";
import type { RiskClass } from "../core/verdict/risk-class.ts";
import type { Obstacle, Outcome, Reason, Shortfall } from "../core/verdict/verdict.ts";
import type { CloneObjects } from "../git/clone-objects.ts";

export type Examine = (objects: CloneObjects, base: Oid, head: Oid) => Promise<Examined>;

/** A pull request that has been read, and can be judged any number of times. */
export interface Examined {
  action: PullRequestAction | null;
  obstacle: Obstacle | null;
  judge(who: { agent: Account; policy: Policy; limitedAs: string[] }): Promise<Ruling>;
}

export interface Ruling {
  class: RiskClass | null;
  outcome: Outcome;
  reasons: Reason[];
  changes: RuledFile[];
  needs: Shortfall[];
  allow: string | null;
  notes: { code: string; message: string }[];
}

export type RuledFile = ({ path: string } | { pathHex: string }) & {
  kind: ChangeKind;
  class: RiskClass;
  criterion: string | null;
  forbiddenTo: readonly string[];
};

export interface Work {
  /** The agent that wrote all of it. */
  agent: Account | null;
  /** The agents and bots that left a mark on it. */
  marks: string[];
  governed: boolean;
  limitedAs: string[];
}

/** `explain BASE HEAD` gives the same ruling. */
export interface JudgedChange extends Work {
  commit: Oid;
  base: Oid;
  head: Oid;
  subject: string;
  ruling: Ruling;
}

/** The fewest people who could have approved it. One approval can count towards several requirements. */
export function approvalsOf({ needs }: Pick<Ruling, "needs">): number {
  return needs.reduce((most, { approvals }) => Math.max(most, approvals), 0);
}

/** The files for which an approval is not enough: someone has to permit them too. */
export function unpermitted({ changes }: Ruling): RuledFile[] {
  return changes.filter((file) => file.criterion === null && (file.class === "high" || file.class === "critical"));
}

export function pathOf(file: RuledFile): string {
  return "path" in file ? file.path : Buffer.from(file.pathHex, "hex").toString();
}
