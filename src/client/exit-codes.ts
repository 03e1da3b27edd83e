import { UserError } from "../core/errors.ts";

/** How `status`, `wait` and `request` end. Any other failure is 1. */
export const EXIT = { passed: 0, waiting: 2, blocked: 3, pending: 4, closed: 5, timeout: 6 } as const;

/** The gate said no. */
export class Refusal extends UserError {
  override exitCode = EXIT.blocked;
}

/** The time ran out before a yes or a no. */
export class Timeout extends UserError {
  override exitCode = EXIT.timeout;
}
