import { UserError } from "../core/errors.ts";
import type { Policy } from "../core/policy/policy.ts";
import { type Action, type CommandCall, completeAction } from "./action.ts";
import type { Target } from "./connect.ts";
import { Refusal, type Standing } from "./errors.ts";

const HOUR = 3_600_000;

export interface ClientOptions {
  /** `OWNER/NAME`. Default: `GH_REPO`, `GITHUB_REPOSITORY` or the `origin` remote. */
  repo?: string;
  /** The App whose checks are believed. Default: `COUNTERSIGN_APP_ID` or `APP_ID`. */
  appId?: number | string;
  /** Default: `GH_TOKEN`, `GITHUB_TOKEN`, on an Enterprise Server `GH_ENTERPRISE_TOKEN`, or `gh auth token`. */
  token?: string;
  /** The variables that defaults are read from, and that a command will run with. Default: the process's. */
  env?: Record<string, string | undefined>;
  /** The folder whose clone gives the defaults, and in which a command will run. Default: the process's. */
  cwd?: string;
  /** Where people answer. Default: the branch's open pull request, or else one issue for the session. */
  issue?: number;
  /**
   * How many milliseconds to wait for a person. Default: an hour. With 0, it proposes and rejects with `Timeout`: ask
   * again after the approval. The App may take a minute more to confirm a claim.
   */
  timeout?: number;
  /** Lets calls be posted in a public repository. Without it they are refused there, and nothing is posted. */
  publish?: boolean;
  /** Goes into each action, so that no other session can use its approval. */
  session?: string;
}

export interface AuthorizeOptions {
  /**
   * Ends the wait at once. It rejects with the signal's reason, or with a `Timeout` for `AbortSignal.timeout`. A claim
   * that was on its way is spent.
   */
  signal?: AbortSignal;
  /** In place of the client's. */
  timeout?: number;
  /** Is called whenever what it waits for changes. */
  onProgress?(message: string, standing: Standing): void;
  /** Gives the action as it stands after the wait. If that is another, the approval is void. */
  recompute?(): Action | CommandCall | Promise<Action | CommandCall>;
  /** Files, such as a plan or a diff, whose text is published and goes into the digest. They are read again after the wait. */
  show?: string[];
}

export type Outcome = { exit: number } | { ok: boolean };

/** Names a claim, as JSON. It grants nothing. */
export interface Ticket {
  digest: string;
  thread: number;
  nonce: string;
}

/** The one use of an approval. */
export interface Authorization {
  digest: string;
  /** Records how the call ended. It rejects if GitHub cannot be told within a few seconds. */
  report(outcome: Outcome): Promise<void>;
}

export interface Client {
  /** Proposes an action, waits and claims its approval. It resolves only if this caller, and no other, may act, once. */
  authorize(action: Action | CommandCall, options?: AuthorizeOptions): Promise<Authorization & { ticket: Ticket }>;
  /** Records an outcome from another process than the one that was authorized. */
  report(ticket: Ticket, outcome: Outcome): Promise<void>;
  /** Whether a commit has been pushed to the repository. */
  hasCommit(commit: string, options?: { signal?: AbortSignal }): Promise<boolean>;
  /**
   * The policy in force: the default branch's on GitHub, or else the organization's, or the defaults. It rejects with
   * `InvalidPolicy`, `UnseenPolicy` or `Outage`. Nothing is cached, and only the App finds a login that has no account.
   */
  policy(options?: { signal?: AbortSignal }): Promise<Policy>;
}

/** Nothing is read or sent until the client is used. */
export function createClient(options: ClientOptions = {}): Client {
  const { env = process.env, cwd = process.cwd(), issue, publish = false, session } = options;
  const target = async (): Promise<Target> => (await import("./connect.ts")).readTarget(options, env, cwd);
  const hasCommit = async (commit: string, timeout: number, signal?: AbortSignal): Promise<boolean> =>
    (await import("./find-commit.ts")).hasCommit(await target(), commit, timeout, signal);
  return {
    async authorize(
      given,
      { signal, timeout = options.timeout ?? HOUR, onProgress, recompute = () => given, show = [] } = {},
    ) {
      if (!(timeout >= 0)) throw new UserError("`timeout` has to be a number of milliseconds, 0 or more.");
      if (issue !== undefined && !(Number.isSafeInteger(issue) && issue > 0))
        throw new UserError("`issue` has to be the number of an issue or a pull request.");
      const isPushed = (commit: string): Promise<boolean> => hasCommit(commit, timeout, signal);
      const copy = completeAction(given, session);
      const [{ followAction }, { publishable }, { obtainClaim }] = await Promise.all([
        import("./follow-action.ts"),
        import("./publishable.ts"),
        import("./obtain-claim.ts"),
      ]);
      const again = async () => completeAction(await recompute(), session);
      const { action, reading, changes } = await followAction(copy, { cwd, env, show, isPushed, again });
      const json = await publishable(action, env);
      const wanted = { action, json, issue, publish, cwd, env, timeout, signal, onProgress, recompute: reading };
      return obtainClaim(await target(), wanted).catch((error: unknown) => {
        if (error instanceof Refusal && changes()) error.message = `${changes()} ${error.message}`;
        throw error;
      });
    },
    report: async (ticket, outcome) => (await import("./obtain-claim.ts")).report(await target(), ticket, outcome),
    hasCommit: (commit, { signal } = {}) => hasCommit(commit, options.timeout ?? HOUR, signal),
    policy: async ({ signal } = {}) => (await import("./read-policy.ts")).readPolicy(await target(), signal),
  };
}
