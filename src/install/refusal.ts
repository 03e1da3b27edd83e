import type { GitHubError } from "../core/errors.ts";
import { printable } from "../core/printable.ts";

export const NO_RULESETS = "The account's plan has no rulesets for a private repository.";
export const GET_RULESETS = "Make the repository public, or upgrade the plan.";

export function lacksRulesets({ status, cause }: GitHubError): boolean {
  return status === 403 && cause instanceof Error && /^upgrade to github/i.test(cause.message);
}

/** What was asked, and what GitHub said to it. */
export function describeRefusal(error: GitHubError, repo: string): string {
  if (lacksRulesets(error)) return `${NO_RULESETS} ${GET_RULESETS}`;
  const { message, cause } = error;
  const said = cause instanceof Error ? printable(cause.message.replace(/ - https?:\S+$/, "")).replace(/\.$/, "") : "";
  return `${message.replace("{owner}/{repo}", repo)}${said && `: ${said}`}.`;
}
