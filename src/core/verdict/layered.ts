/** What each layer of a policy is shown of a proposal. The floor's share owes nothing to the repository's file. */

import { isAgent } from "../policy/agents.ts";
import type { Requirement } from "../policy/approver.ts";
import type { Amendment, Contract } from "../policy/contract.ts";
import { layersOf } from "../policy/layers.ts";
import { originOf, riskName } from "../policy/origin.ts";
import type { Layer, Policy } from "../policy/policy.ts";
import type { Assessment, Circumstances } from "./assessment.ts";

export function contractUnder(layer: Layer, { policy, objectives, amendments }: Contract): Contract {
  // With no floor, and none to be, the limits of an `/allow` from when there was one are moot.
  const layered = policy.floor || policy.required;
  return { policy: layer, objectives, amendments: amendments.filter((one) => !layered || countsUnder(layer, one)) };
}

export function countsUnder({ required }: Layer, { only }: Pick<Amendment, "only">): boolean {
  return only === undefined || only === (required ? "floor" : "repository");
}

/** Whoever is an agent only to the repository has, to the floor, pushed to someone else's work. */
export function partiesUnder<T extends Circumstances>(layer: Layer, policy: Policy, parties: T): T {
  if (layer !== policy.floor) return parties;
  const agents = parties.agents.filter((agent) => isAgent(agent, layer));
  const pushers = [...parties.pushers, ...parties.agents.filter((agent) => agent.bot && !agents.includes(agent))];
  return { ...parties, agents, pushers, called: parties.called?.floor };
}

export function ownersUnder(layer: Layer, policy: Policy, owners: Requirement[]): Requirement[] {
  return policy.floor ? owners.filter(({ from }) => (from === "floor") === (layer === policy.floor)) : owners;
}

/** The code owners that each layer asks for. Each says by its own rules when an admin stands in for them. */
export function ownersOf(
  policy: Policy,
  assessment: Assessment,
  read: (paths: string[], layer: Layer) => Requirement[],
): Requirement[] {
  return layersOf(policy).flatMap((layer, at) => {
    const { owned, ownedWorkflow } = assessment.layers?.[at] ?? assessment;
    const paths = ownedWorkflow ? [ownedWorkflow] : owned.map(({ path }) => path.text);
    if (paths.length === 0) return [];
    const asking = layer.risk.filter((rule) => rule.approvers?.codeowners).map(riskName);
    const origin = originOf(policy, layer, ...(layer.approvers.codeowners ? ["approvers.codeowners"] : asking));
    return read(paths, layer).map((requirement) => ({ ...requirement, ...origin }));
  });
}
