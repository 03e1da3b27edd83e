/** Puts a drawn proposal to every rule that reads the policy, in the order in which the App asks them. */
import { digest } from "../../../src/core/digest.ts";
import { type AgentCall, restricted } from "../../../src/core/hook/judge-calls.ts";
import type { SessionId } from "../../../src/core/ids.ts";
import { isAgent, isPerson, keysOf } from "../../../src/core/policy/agents.ts";
import { excludedBy, exclusion, isExclusion } from "../../../src/core/policy/approver.ts";
import { ownersRequirement } from "../../../src/core/policy/codeowners.ts";
import type { Contract, Criterion } from "../../../src/core/policy/contract.ts";
import { GITHUB_ACTIONS } from "../../../src/core/policy/fields.ts";
import { everyCall, policyFor } from "../../../src/core/policy/layers.ts";
import type { Policy } from "../../../src/core/policy/policy.ts";
import { governance, limitsOf, type Trace } from "../../../src/core/provenance/governance.ts";
import { mayCarryOver } from "../../../src/core/provenance/updates.ts";
import { atOnce } from "../../../src/core/steps.ts";
import { mayGrantIn } from "../../../src/core/thread/command.ts";
import { assess, capabilitiesOf } from "../../../src/core/verdict/assess.ts";
import { calledOf, repeatBar } from "../../../src/core/verdict/call-needs.ts";
import { decide, type Entitled, type Facts } from "../../../src/core/verdict/decide.ts";
import { ownersOf, partiesUnder } from "../../../src/core/verdict/layered.ts";
import { checkName, REQUIRED_CHECK } from "../../../src/core/verdict/standing.ts";
import { PEOPLE, type Proposed, RIGHTS } from "./drawn.ts";

const NOW = 100_000_000;
const EVERYTHING: Criterion = { id: "all", paths: ["**"], workflows: ["*"], changes: ["add", "modify", "delete"] };

function policyOn(policy: Policy, { action }: Proposed): Policy {
  return policyFor(policy, { id: "1", ...(action.kind !== "pull_request" && { executor: { kind: "client" } }) });
}

export function factsOf(whole: Policy, one: Proposed): Facts {
  const policy = policyOn(whole, one);
  const { action, author } = one;
  const pull = action.kind === "pull_request";
  const hands = pull ? one.pushers : [];
  const left: Trace[] = [
    { kind: "author", agent: author },
    ...hands.map((agent): Trace => ({ kind: "push", agent })),
    ...(pull ? one.traces : [{ kind: "execution" } as const]),
  ];
  const { because, traces } = governance(left, policy);
  const who = {
    author,
    agents: [...new Set([author, ...hands])].filter((account) => isAgent(account, policy)),
    pushers: hands.filter((account) => !(account.bot && isAgent(account, policy))),
    unattributed: false,
    requesters: excludedBy(policy).includes("requester") ? one.requesters : [],
    limitedAs: limitsOf(traces, policy),
  };
  const parties = { ...who, ...calledOf(action, policy, capabilitiesOf(policy, who)) };
  const binding = { digest: digest(action), session: "1" as SessionId, revision: 1 };
  const accepted = { issue: 1, draft: binding.digest, acceptance: 1, criteria: [EVERYTHING], obligations: [] };
  const contract: Contract = {
    policy,
    objectives: one.objective ? [{ ...accepted, agents: one.objective, status: "active" }] : [],
    amendments: one.allow ? [{ patterns: ["**"], by: PEOPLE[2], comment: "comment/0", ...one.allow }] : [],
  };
  const carries = pull && policy.carry_over === "clean-merge" && atOnce(mayCarryOver(policy, action, action));
  const approvals = one.answers.flatMap(({ by, age, review, key, waives, carried, ...marks }): Entitled[] => {
    const comment = `${review ? "review" : "comment"}/${by.id}`;
    if (!isPerson(by, policy) || !mayGrantIn(comment, policy) || (carried && !carries)) return [];
    const signed = keysOf(by, policy).some((listed) => listed === key) || undefined;
    const ruledOut = isExclusion(exclusion(by, policy, parties)) || undefined;
    const given = { by, comment, at: NOW - age, binding, waives: waives ?? null, lost: [], signed, ruledOut };
    return [{ ...marks, ...given, rights: RIGHTS[by.id] as Entitled["rights"] }];
  });
  const owners = ownersOf(policy, assess(action, contract, parties), ([path = ""], layer) => {
    const { login: name, id } = one.owner;
    const unable = exclusion(one.owner, layer, partiesUnder(layer, policy, parties)) ? "ruled-out" : undefined;
    return [ownersRequirement({ path, names: [name], line: 1, faults: [] }, [{ name, id, unable }])];
  });
  const proofs = one.passed.map((check) => ({ check, app: GITHUB_ACTIONS, result: "success" }));
  const uses = { builder: one.used, aider: one.used, dependabot: one.used };
  const rest = { governed: because !== null, obstacles: [], denials: [], now: NOW };
  return { ...parties, ...binding, ...rest, action, contract, approvals, owners, proofs, uses };
}

/** Each way in which something could go ahead, and whether it does. */
export function letThrough(policy: Policy, one: Proposed): Record<string, boolean> {
  const { action } = one;
  const facts = factsOf(policy, one);
  const observed = policy.mode === "observe";
  const passes = (given: Facts): boolean => decide(given).outcome === "success";
  if (action.kind === "pull_request")
    return { pull_request: observed || checkName(one.base, "main", policy) !== REQUIRED_CHECK || passes(facts) };
  if (action.kind === "workflow_dispatch") return { dispatch: passes(facts) };
  const repeating = { ...facts, approvals: facts.approvals.filter(({ repeats }) => repeats) };
  const [stopped] = observed ? [] : restricted(everyCall(policy), [action as AgentCall]);
  return {
    call: passes(facts),
    repeat: repeatBar(action, facts.contract.policy, facts.called) === null && passes(repeating),
    "hook, unasked": !stopped,
    "hook, asked": !stopped?.denied,
  };
}
