/** A failure that the user can mend. The CLI prints its message alone, so it names the cause and the fix. */
export class UserError extends Error {
  override name = "UserError";
  exitCode = 1;
}

/** A row of the database that holds something which the App never wrote. The message quotes nothing of what it holds. */
export class BrokenRow extends UserError {
  override name = "BrokenRow";
  readonly table: string;
  readonly row: string;

  constructor(table: string, row: string, problem: string) {
    super(`The row ${row} of the table ${table} is damaged: ${problem}.`);
    this.table = table;
    this.row = row;
  }
}

/** Thrown as soon as a stated limit is passed, from however deep in a read. */
export class TooLarge extends Error {
  readonly limit: number;
  readonly of: string;

  constructor(limit: number, of: string) {
    super(`more than ${limit} ${of}`);
    this.limit = limit;
    this.of = of;
  }
}

/** A request that gave no usable answer. The message is safe to show in a check. */
export class GitHubError extends Error {
  /** 0 where there was no HTTP status to go by. */
  readonly status: number;
  /** For a rate limit, how many milliseconds to send nothing for. */
  readonly pause: number | null;

  constructor(message: string, status = 0, pause: number | null = null, cause?: unknown) {
    super(message, { cause });
    this.status = status;
    this.pause = pause;
  }
}

/** A request that has to wait, while the installation's other work goes on. It is no failure. */
export class PutOff extends GitHubError {
  declare readonly pause: number;
  /** It is one of many that wait for the next minute. Reading them all is then sooner done than shutting their checks. */
  readonly brief: boolean;

  constructor(message: string, pause: number, brief = false) {
    super(message, 429, pause);
    this.brief = brief;
  }
}

/** It waits for someone else's share of a rate limit. Its own people cannot guess that, so the check says so. */
export class HeldUp extends PutOff {}

/** A commit is gone, or there is too much to read. */
export const UNREADABLE = [404, "too-large"] as const;

/** The result, or null if GitHub answered with one of these statuses or, with `too-large`, a limit was passed. */
export async function unless<T>(failures: readonly (number | "too-large")[], work: Promise<T>): Promise<T | null> {
  return work.catch((error: unknown) => {
    if (error instanceof GitHubError && failures.includes(error.status)) return null;
    if (error instanceof TooLarge && failures.includes("too-large")) return null;
    throw error;
  });
}

/** The result, or null if a row was damaged. It is for work that has to go on, and takes null for the worst case. */
export async function unlessBroken<T>(reading: Promise<T>): Promise<T | null> {
  return reading.catch((error: unknown) => {
    if (error instanceof BrokenRow) return null;
    throw error;
  });
}
