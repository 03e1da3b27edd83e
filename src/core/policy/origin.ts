/** Where a rule came from. It is said only of a policy that has `extends` or a floor, and no outcome depends on it. */
import { z } from "zod";
import { canonicalJson, digest } from "../digest.ts";
import type { Layer, Policy } from "./policy.ts";
import { poolOf } from "./pool.ts";

/** The organization's required policy, what `extends` took from the organization's, or the repository's own file. */
export const Origin = z.enum(["floor", "organization", "repository"]);
export type Origin = z.infer<typeof Origin>;

export interface Sourced {
  from?: Origin;
}

/** A risk rule has no id. */
export function riskName({ paths }: { paths: string[] }): string {
  return `risk.${digest(paths).slice(0, 16)}`;
}

function rulesOf(layer: Layer): [name: string, value: unknown][] {
  const byId = (key: "criteria" | "calls" | "obligations"): [string, unknown][] =>
    (layer[key] ?? []).map((entry) => [`${key}.${entry.id}`, entry]);
  return [
    ["objective", layer.objective],
    ["approvers", poolOf(layer.approvers)],
    ["approvers.codeowners", layer.approvers.codeowners],
    ...Object.entries(layer.approvals).map(([risk, count]): [string, unknown] => [`approvals.${risk}`, count]),
    ...Object.entries(layer.agents).map(([name, { may }]): [string, unknown] => [`agents.${name}`, may]),
    ...layer.risk.map((rule): [string, unknown] => [riskName(rule), rule]),
    ...byId("criteria"),
    ...byId("calls"),
    ...byId("obligations"),
  ];
}

/** The names of the rules that are as the organization's policy has them. */
export function inheritedRules(extended: Layer, organization: Layer): string[] {
  const theirs = new Set(rulesOf(organization).map((rule) => JSON.stringify(rule)));
  const rules = rulesOf(extended);
  const own = new Set(rules.filter((rule) => !theirs.has(JSON.stringify(rule))).map(([name]) => name));
  return [...new Set(rules.map(([name]) => name))].filter((name) => !own.has(name)).sort();
}

/** Where what these rules of one of the policy's layers ask for came from. */
export function originOf(policy: Policy, layer: Layer, ...names: string[]): Sourced {
  if (layer.required) return { from: "floor" };
  if (!policy.floor && !layer.inherited) return {};
  return { from: names.every((name) => layer.inherited?.includes(name)) ? "organization" : "repository" };
}

/** What both layers say is said once, as the first's. */
export function saidOnce<T extends object>(all: T[]): T[] {
  const said = new Set<string>();
  return all.filter((one) => {
    const { from: _, ...rule } = one as Sourced;
    return said.size < said.add(canonicalJson(rule)).size;
  });
}

/** Where the rule came from that gives a change its class, if one does. */
export function originOfClass(
  policy: Policy,
  { class: risk, rules }: { class: string; rules: readonly Layer["risk"][number][] },
): Sourced {
  const rule = rules.find((one) => one.class === risk);
  return rule ? originOf(policy, policy.floor?.risk.includes(rule) ? policy.floor : policy, riskName(rule)) : {};
}

/** Where the criterion of this id came from, if it is the policy's. Under a floor, the repository's is the one shown. */
export function originOfCriterion(policy: Policy, id: string | null): Sourced {
  const layer = [policy, policy.floor].find((one) => one?.criteria.some((criterion) => criterion.id === id));
  return layer ? originOf(policy, layer, `criteria.${id}`) : {};
}
