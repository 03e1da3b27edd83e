import type { Account, Oid } from "../ids.ts";
import type { EventOf } from "../ledger/events.ts";
import { isAgent, isKnownAgent, isPerson } from "../policy/agents.ts";
import type { PolicyInForce } from "../policy/in-force.ts";
import { DEFAULT_POLICY, type Policy } from "../policy/policy.ts";
import { isNoCommit } from "../provenance/trail.ts";
import type { BranchMoved } from "../thread/notice.ts";

/** How long a push's delivery may come after the App has read the policy that followed it. */
const LATE = 86_400_000;

/** One move of a branch, as GitHub recorded it. */
export interface Movement {
  before: Oid;
  after: Oid;
  at: number;
  by: Account | null;
  forced: boolean;
  /** GitHub moved the branch itself, to merge a pull request or a merge group. */
  merge: boolean;
}

type Move = Pick<Movement, "before" | "after">;

export function pushSubject(repository: number, { before, after }: Move): string {
  return `${repository}/push/${before}..${after}`;
}

/** A push that was undone can be made again, with the same two commits. */
export function movementsLike(push: Move, activity: Movement[]): Movement[] {
  return activity.filter(({ before, after }) => before === push.before && after === push.after);
}

/** A push can take its own pusher off the list of agents. `unlistedAt` is when that last happened to this one. */
export function mayBeAgents(by: Account, policy: Policy, unlistedAt: number, receivedAt: number): boolean {
  return isAgent(by, policy) || unlistedAt > receivedAt - LATE;
}

/**
 * What a direct push to the default branch counts as, under the policy from before it and the last valid one: a bypass,
 * another bot's push that is only noted, or for null a person's.
 */
export function judgeDirectPush(
  { by, branch, after, forced, ...push }: BranchMoved,
  earlier: PolicyInForce | null,
  lastValid: Policy | null,
): Extract<EventOf<"bypassed" | "noted">, { how: "push" }> | null {
  // With no valid policy from before the push, nothing shows that a person's account was not listed then.
  const unsure = earlier?.invalid !== null;
  // A key binds its holder only once it is in force, so the push that first lists it is still a person's.
  const later = lastValid && (unsure || !isPerson(by, lastValid)) ? [lastValid] : [];
  const policies = [earlier?.policy ?? DEFAULT_POLICY, ...later];
  if (!unsure && !policies.some((policy) => isAgent(by, policy))) return null;
  const bypassed = !by.bot || policies.some((policy) => isKnownAgent(by, policy) || policy.govern === "everyone");
  const before = isNoCommit(push.before) ? null : push.before;
  const facts = { how: "push", by, branch, before, after, forced } as const;
  return bypassed ? { type: "bypassed", ...facts, observed: earlier?.mode === "observe" } : { type: "noted", ...facts };
}
