import type { Action } from "../action/action.ts";
import type { ClientAction } from "../action/client-action.ts";
import type { Call } from "../call/match-calls.ts";
import { digest } from "../digest.ts";
import { type Account, SessionId } from "../ids.ts";
import { NOBODY } from "../policy/approver.ts";
import { withObserving } from "../policy/layers.ts";
import type { Policy } from "../policy/policy.ts";
import { type Assessment, assess, capabilitiesOf } from "./assess.ts";
import { calledOf, matchesOf } from "./call-needs.ts";
import { decide } from "./decide.ts";
import type { CallExplanation } from "./explained.ts";

export function explainCall(call: Call, who: { agent: Account; policy: Policy }, now: number): CallExplanation {
  // A verdict depends on no other part of the action.
  const { items: _, ...explained } = explainProposed(call as ClientAction, who, now);
  return explained;
}

/** The verdict on an action that this agent has just proposed: under no objective, with no approval and no check run. */
export function explainProposed(
  action: Action,
  { agent, policy: whole }: { agent: Account; policy: Policy },
  now: number,
): CallExplanation & Pick<Assessment, "items"> {
  const policy = action.kind === "pull_request" ? whole : withObserving(whole);
  const parties = { ...NOBODY, author: agent, agents: [agent], requesters: [agent] };
  const known = { ...parties, ...calledOf(action, policy, capabilitiesOf(policy, parties)) };
  const contract = { policy, objectives: [], amendments: [] };
  const assessment = assess(action, contract, known);
  const inForce = { digest: digest(action), session: SessionId.parse("explain"), revision: 1 };
  const unanswered = { approvals: [], denials: [], proofs: [], uses: {}, obstacles: [], owners: [] };
  const facts = { ...known, ...inForce, ...unanswered, governed: true, action, contract, now };
  const { outcome, reasons, shortfalls } = decide(facts, assessment);
  return {
    class: assessment.class,
    matches: matchesOf(policy, known.called),
    items: assessment.items,
    outcome,
    reasons,
    needs: shortfalls,
    allow: assessment.allow.length > 0 ? `/allow ${assessment.allow.join(" ")}` : null,
  };
}
