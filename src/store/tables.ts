import type { Kysely } from "kysely";

// Each file in this folder has the queries for one idea, and `port.ts` and `commit.ts` hand them to the engine. JSON in a
// column is read only through `rows.ts`, and `database/repair.ts` lists each such column with its schema.

/** Times are milliseconds since 1970, flags are 0 or 1, and structures are JSON text, which every database can hold. */
export interface Tables {
  /** Each repository, with its policy as last read. */
  repositories: {
    id: number;
    installation_id: number;
    owner: string;
    name: string;
    policy: string | null;
    policy_read_at: number;
    last_valid_policy: string | null;
  };
  /** The account that each login in a policy first meant. */
  pins: { repository_id: number; login: string; account_id: number };
  /** Notices, from intake, recovery and jobs. */
  deliveries: {
    id: string;
    guid: string;
    job_key: string;
    notice: string;
    received_at: number;
    recovered: number;
    done: number;
  };
  /** The failed deliveries that recovery has fetched. */
  recoveries: { guid: string; recovered_at: number };
  /** Named moments, such as the last sweep or the use of a signature's nonce. */
  marks: { name: string; at: number };
  /** What sweeps have yet to look at. */
  backlog: { key: string; job: string; repository_id: number; installation_id: number; turn: number; green: number };
  /** Each installation's allowance for sweeps. */
  budgets: { installation_id: number; allowance: number; spent: number; renews_at: number };
  /** The queue, with its leases. */
  jobs: {
    key: string;
    job: string;
    kind: string;
    repository_id: number;
    priority: number;
    due_at: number;
    version: number;
    attempts: number;
    last_error: string | null;
    since: number;
    holder: string | null;
    held_until: number | null;
    account_id: number;
    other_id: number;
    other_version: number;
    doubt_version: number;
    firm_version: number;
    lane: number;
    crashes: number;
    tried_at: number;
    outage: number;
  };
  /** What each account has cost its installation in the last hour. */
  spending: {
    installation_id: number;
    at: number;
    account_id: number;
    requests: number;
    writes: number;
    content: number;
  };
  /** Until when an installation waits for a rate limit. */
  pauses: { installation_id: number; resume_at: number };
  /** The state of a pull request or an execution, which its thread's pass writes. */
  proposals: {
    id: string;
    repository_id: number;
    number: number;
    thread: "pull-request" | "issue";
    open: number;
    base: string | null;
    policy_key: string;
    approvals: number;
    /** Null unless it is an execution that has been filed. Then it is the time of its last use, or 0. */
    used_at: number | null;
    state: string;
  };
  /**
   * Each proposal's verdict at a commit. Passes and the `group` and `run` jobs write them, for the `check` job to show.
   */
  standings: {
    proposal_id: string;
    repository_id: number;
    number: number;
    commit_id: string;
    name: string;
    live: number;
    /** Nobody is asked about it any more, and GitHub shows so. */
    settled: number;
    standing: string;
  };
  /** What has been published at each commit, under each name. */
  checks: {
    repository_id: number;
    commit_id: string;
    name: string;
    fingerprint: string | null;
    passing: number;
    published_at: number;
    run_id: number | null;
    newest_run_id: number | null;
  };
  /** When a digest and a revision were first shown, by the `check` or the `thread` job. */
  publications: {
    proposal_id: string;
    digest: string;
    revision: number;
    github_at: number;
    sent_at: number;
    answered: number;
  };
  /** The comment in which the `thread` job shows each proposal. */
  status_comments: {
    proposal_id: string;
    comment_id: number | null;
    node_id: string | null;
    fingerprint: string | null;
    uncertain: number;
  };
  /** The comments that have been obeyed, with the replies that the `thread` job sends. */
  answers: {
    repository_id: number;
    number: number;
    comment_key: string;
    node_id: string;
    account_id: number;
    reply: string | null;
    state: "due" | "sending" | "done";
    created_at: number;
  };
  /** How far passes have heard a long thread. */
  bookmarks: { repository_id: number; number: number; comment_id: number };
  /** The digests by which a finished execution is found. */
  filed_digests: { repository_id: number; number: number; prefix: string; proposal_id: string };
  /** Accepted issues, which the issue's pass writes. */
  objectives: { repository_id: number; issue: number; state: string };
  /** Each draft of an objective that was shown, with its terms until they are pruned. */
  offers: { repository_id: number; issue: number; id: string; offer: string; saved_at: number };
  /** The pull requests that link each issue, which their own passes write. */
  links: { repository_id: number; issue: number; proposal_id: string; number: number; progress: string };
  /** The proposals that hold the uses of an agent's capability. */
  uses: { repository_id: number; agent: string; proposal_id: string };
  /** Claimed approvals on their way to GitHub. A pass adds one, and the `workflow` job takes it from there. */
  dispatches: {
    session: string;
    repository_id: number;
    workflow: string;
    state: "claimed" | "sending" | "started" | "done";
    claimed_at: number;
    dispatch: string;
  };
  /** The gate's answer to each attempt of a run. */
  run_answers: { repository_id: number; run_id: number; attempt: number; answer: string };
  /** What is known of each workflow run. */
  runs: { repository_id: number; run_id: number; awaits_inputs: number; state: string; updated_at: number };
  /** The inputs from a dispatch's webhook, which names no run. */
  dispatch_hints: { id: string; repository_id: number; hint: string; received_at: number };
  /** The gate steps' OIDC tokens that have been used. */
  spent_tokens: { id: string; expires_at: number };
  /** Each merge group's members. */
  merge_groups: { repository_id: number; commit_id: string; state: string };
  /** Which push brought each commit. */
  pushed_commits: { repository_id: number; commit_id: string; push_id: string; push: string; brought: number };
  /** The commits with which an ungoverned pull request passed. */
  passed_commits: { repository_id: number; commit_id: string; number: number };
  /** The commits between two tips of a base, kept to save requests. */
  spans: { repository_id: number; after_id: string; before_id: string; span: string; saved_at: number };
  /** The hashes of the arguments that `ledger redact` has removed. */
  redactions: { repository_id: number; hash: string };
  /** The check runs that still show redacted arguments, until the `check` job overwrites them. */
  overwrites: { repository_id: number; commit_id: string; name: string; digest: string };
  /** The actions, contracts and proofs that the ledger names by digest. A large action is an index and its parts. */
  documents: { digest: string; body: string };
  /** The signed chain. Any job that records an event adds to it. */
  ledger: {
    repository_id: number;
    seq: number;
    proposal_id: string;
    body: string;
    hash: string;
    signer: string;
    signature: string;
  };
}

/** The database, or a transaction on it. */
export type Db = Kysely<Tables>;

/** A transaction about one repository, and its time. */
export type InTransaction = { db: Db; repository: number; now: number };
