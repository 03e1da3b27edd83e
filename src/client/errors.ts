import { type GitHubError, UserError } from "../core/errors.ts";
import { formatProblems, type Problem } from "../core/policy/problem.ts";

/** How `status`, `wait` and `request` end. Any other failure is 1. */
export const EXIT = { passed: 0, waiting: 2, blocked: 3, pending: 4, closed: 5, timeout: 6 } as const;

/** How a proposal stands, as far as is known. */
export interface Standing {
  digest: string | null;
  /** Where people answer. Null until something has been posted. */
  url: string | null;
  /** The App's reason codes, worst first. */
  reasons: string[];
  /** What a person would comment to approve it. */
  lines: string[];
}

abstract class NotAuthorized extends UserError implements Standing {
  digest: string | null = null;
  url: string | null = null;
  reasons: string[] = [];
  lines: string[] = [];
}

/** The gate said no, another caller took the approval, or the call may not be proposed. */
export class Refusal extends NotAuthorized {
  override name = "Refusal";
  override exitCode = EXIT.blocked;
}

/** The time ran out before a yes or a no. An outage or a rate limit counts as waiting. */
export class Timeout extends NotAuthorized {
  override name = "Timeout";
  override exitCode = EXIT.timeout;
}

/** GitHub gave neither a yes nor a no, so a write may or may not have happened. */
export class Outage extends UserError {
  override name = "Outage";
  declare cause?: GitHubError;
}

/** GitHub answers alike for an organization's policy that is not there and for one that the token may not see. */
export class UnseenPolicy extends UserError {
  override name = "UnseenPolicy";
}

/** A policy has mistakes. Each of the `problems` has its line and column. */
export class InvalidPolicy extends UserError {
  override name = "InvalidPolicy";
  readonly problems: Problem[];

  constructor(file: string, problems: Problem[]) {
    super(`policy-invalid: repair the policy.\n${formatProblems(file, problems)}`);
    this.problems = problems;
  }
}
