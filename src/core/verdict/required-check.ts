import { matchGlobs } from "../policy/glob.ts";
import type { Policy } from "../policy/policy.ts";
import { OTHER_BASE_CHECK, REQUIRED_CHECK } from "./standing.ts";

/** Only a pull request into a gated branch gets the check that rules require. */
export function checkName(base: string, defaultBranch: string, { branches }: Policy): string {
  return (branches ? matchGlobs(branches)(base) : base === defaultBranch) ? REQUIRED_CHECK : OTHER_BASE_CHECK;
}

export function gatesSeveral({ branches = [] }: Policy): boolean {
  const included = branches.filter((pattern) => !pattern.startsWith("!"));
  return included.length > 1 || included.some((pattern) => /[*?[{]/.test(pattern));
}
