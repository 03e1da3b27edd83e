import { expand } from "../core/policy/glob.ts";
import type { Policy } from "../core/policy/policy.ts";

export const DEFAULT_BRANCH = "~DEFAULT_BRANCH";

export interface Targets {
  include: string[];
  exclude: string[];
}

/** The policy's `branches` as a ruleset spells them. */
export function rulesetTargets({ branches }: Policy): Targets {
  if (!branches) return { include: [DEFAULT_BRANCH], exclude: [] };
  const excluded = branches.filter((pattern) => pattern.startsWith("!")).map((pattern) => pattern.slice(1));
  const included = branches.filter((pattern) => !pattern.startsWith("!"));
  return { include: included.flatMap(toFnmatch), exclude: excluded.flatMap(toFnmatch) };
}

/** GitHub's fnmatch has no braces, escapes or `[^…]`, and its `**` crosses slashes only where a slash follows it. */
function toFnmatch(pattern: string): string[] {
  return expand(pattern).map((segments) =>
    ["refs/heads", ...segments, ...(segments.at(-1) === "**" ? ["*"] : [])]
      .join("/")
      .replaceAll("[^", "[!")
      .replaceAll("\\", ""),
  );
}
