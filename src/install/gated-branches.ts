import type { Oid } from "../core/ids.ts";
import { expand, isIncluding } from "../core/policy/glob.ts";
import { layersOf } from "../core/policy/layers.ts";
import type { Policy } from "../core/policy/policy.ts";
import { checkName, REQUIRED_CHECK } from "../core/verdict/standing.ts";
import type { ListedBranch } from "../github/protection.ts";

/** One with no tip could be created later. */
export interface Branch {
  name: string;
  tip: Oid | null;
}

/** A repository's branches, and the policy that says which of them are gated. */
export interface Layout {
  policy: Policy;
  defaultBranch: string;
  existing: ListedBranch[];
}

export function isGated(name: string, { defaultBranch, policy }: Omit<Layout, "existing">): boolean {
  return checkName(name, defaultBranch, policy) === REQUIRED_CHECK;
}

/** The branches that get the required check, and for each pattern one that could be created later. */
export function gatedBranches(layout: Layout): Branch[] {
  const { policy, defaultBranch, existing } = layout;
  const future = futureBranches(exampleBranches(policy, defaultBranch), layout);
  return [...existing, ...future].filter(({ name }) => isGated(name, layout));
}

/** A name for each pattern by which some layer of the policy takes branches in. */
export function exampleBranches(policy: Policy, defaultBranch: string): string[] {
  return layersOf(policy).flatMap(
    ({ branches }) => branches?.filter(isIncluding).flatMap(exampleNames) ?? defaultBranch,
  );
}

/** A name for each of a pattern's alternatives. */
export function exampleNames(pattern: string): string[] {
  return expand(pattern)
    .map((segments) => segments.join("/").replaceAll("**", "any/new").replaceAll("*", "new").replaceAll("?", "x"))
    .filter((name) => !/[[\\]/.test(name));
}

export function futureBranches(names: string[], { existing }: Layout): Branch[] {
  const taken = new Set(existing.map(({ name }) => name));
  return [...new Set(names)].filter((name) => !taken.has(name)).map((name) => ({ name, tip: null }));
}

export function describeBranch({ name, tip }: Branch): string {
  return tip ? name : `a new branch such as ${name}`;
}
