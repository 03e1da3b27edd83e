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
export type Unenforced = "not-required" | "not-pinned" | "never-comes";

/** What is wrong with how a branch requires the check, given the name of the one that the App posts for it. */
export function unenforced(
  required: { classic: string[]; rulesets: { name: string; app: number | null }[] },
  posted: string,
  appId: number,
): Unenforced | null {
  const classic = required.classic.includes(REQUIRED_CHECK);
  const rules = required.rulesets.filter(({ name }) => name === REQUIRED_CHECK);
  if (posted !== REQUIRED_CHECK) return classic || rules.length > 0 ? "never-comes" : null;
  if (classic) return null;
  return rules.length === 0 ? "not-required" : rules.some(({ app }) => app === appId) ? null : "not-pinned";
}
