import type { Kysely } from "kysely";

// Each file in this folder has the queries for one idea, and `port.ts` and `commit.ts` hand them to the engine. JSON in a
// column is read only through `rows.ts`, and `database/repair.ts` lists each such column with its schema.

/** Times are milliseconds since 1970, flags are 0 or 1, and structures are JSON text, which every database can hold. */
export interface Tables {
  repositories: {
    id: number;
    installation_id: number;
    owner: string;
    name: string;
    policy: string | null;
    policy_read_at: number;
    last_valid_policy: string | null;
  };
  pins: { repository_id: number; login: string; account_id: number };
  deliveries: {
    id: string;
    guid: string;
    job_key: string;
    notice: string;
    received_at: number;
    recovered: number;
    done: number;
  };
  recoveries: { guid: string; recovered_at: number };
  marks: { name: string; at: number };
  backlog: { key: string; job: string; repository_id: number; installation_id: number; turn: number; green: number };
  budgets: { installation_id: number; allowance: number; spent: number; renews_at: number };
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
  spending: {
    installation_id: number;
    at: number;
    account_id: number;
    requests: number;
    writes: number;
    content: number;
  };
  pauses: { installation_id: number; resume_at: number };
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
  publications: {
    proposal_id: string;
    digest: string;
    revision: number;
    github_at: number;
    sent_at: number;
    answered: number;
  };
  status_comments: {
    proposal_id: string;
    comment_id: number | null;
    node_id: string | null;
    fingerprint: string | null;
    uncertain: number;
  };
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
  bookmarks: { repository_id: number; number: number; comment_id: number };
  filed_digests: { repository_id: number; number: number; prefix: string; proposal_id: string };
  objectives: { repository_id: number; issue: number; state: string };
  offers: { repository_id: number; issue: number; id: string; offer: string; saved_at: number };
  links: { repository_id: number; issue: number; proposal_id: string; number: number; progress: string };
  uses: { repository_id: number; agent: string; proposal_id: string };
  dispatches: {
    session: string;
    repository_id: number;
    workflow: string;
    state: "claimed" | "sending" | "started" | "done";
    claimed_at: number;
    dispatch: string;
  };
  run_answers: { repository_id: number; run_id: number; attempt: number; answer: string };
  runs: { repository_id: number; run_id: number; awaits_inputs: number; state: string; updated_at: number };
  dispatch_hints: { id: string; repository_id: number; hint: string; received_at: number };
  spent_tokens: { id: string; expires_at: number };
  merge_groups: { repository_id: number; commit_id: string; state: string };
  pushed_commits: { repository_id: number; commit_id: string; push_id: string; push: string; brought: number };
  passed_commits: { repository_id: number; commit_id: string; number: number };
  spans: { repository_id: number; after_id: string; before_id: string; span: string; saved_at: number };
  redactions: { repository_id: number; hash: string };
  overwrites: { repository_id: number; commit_id: string; name: string; digest: string };
  documents: { digest: string; body: string };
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
