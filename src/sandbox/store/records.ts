import type { Account, GitHubApp } from "../accounts.ts";
import type { Commit } from "../git/commit.ts";
import type { Ruleset } from "../rules/ruleset.ts";

export type Role = "read" | "triage" | "write" | "maintain" | "admin";
export type MergeMethod = "merge" | "squash" | "rebase";

export interface RepositoryRecord {
  id: number;
  owner: Account;
  name: string;
  /** Full names from before a rename or a transfer, in lower case. */
  formerNames: string[];
  /** The git directory's name, which a rename leaves alone. */
  folder: string;
  private: boolean;
  archived?: boolean;
  /** Whether the installation on its owner includes it. */
  installed: boolean;
  /** The repository that it is a fork of. */
  parent?: number;
  /** The date of the newest merge group's commit, in seconds. */
  lastGroupAt?: number;
  defaultBranch: string;
  allows: Record<MergeMethod, boolean>;
  roles: Record<string, Role>;
  /** The roles of teams by slug, and by login those that people have through them. */
  teams?: { granted: Record<string, Role>; inherited: Record<string, Role> };
  createdAt: string;
}

interface Written {
  id: number;
  author: Account;
  createdAt: string;
  updatedAt: string;
  edit?: { at: string; by: Account };
}

export interface IssueRecord extends Written {
  repository: number;
  number: number;
  title: string;
  body: string | null;
  state: "open" | "closed";
  stateReason: string | null;
  closedAt: string | null;
  labels: LabelRecord[];
  app: GitHubApp | undefined;
  /** Each text that its body has had, oldest first. There are none until it is edited. */
  revisions?: { at: string; body: string }[];
}

/** A pull request is an issue with branches: the two share their numbers, comments, labels and timeline. */
export interface PullRecord extends IssueRecord {
  head: { ref: string; sha: string };
  base: { ref: string; sha: string };
  draft: boolean;
  /** The repository that holds the head branch, if that is another one. */
  fork?: number;
  stack?: number;
  merge?: { branch: string; sha: string; onto: string; by: Account };
}

export function isPull(issue: IssueRecord): issue is PullRecord {
  return "head" in issue;
}

export interface RulesetRecord extends Ruleset {
  id: number;
  repository: number;
  /** Set if this stands for the classic protection of that branch, which the ruleset routes do not show. */
  classicFor?: string;
  createdAt: string;
  updatedAt: string;
}

export interface StackRecord {
  id: number;
  repository: number;
  number: number;
  /** The pull requests' numbers, from the bottom up. */
  pulls: number[];
}

export interface MergeGroup {
  ref: string;
  /** The head of the group ahead, or of the branch. */
  base: string;
  head: string;
}

export interface QueueEntryRecord {
  id: number;
  repository: number;
  branch: string;
  number: number;
  /** The pull request's head when it was queued. */
  head: string;
  enqueuer: Account;
  enqueuedAt: string;
  group?: MergeGroup;
  /** The commit on which it could not be put. */
  conflictsWith?: string;
  extraFiles?: Record<string, string>;
}

export interface LabelRecord {
  id: number;
  repository: number;
  name: string;
}

export interface CommentRecord extends Written {
  issue: number;
  body: string;
  app: GitHubApp | undefined;
}

export interface ReviewRecord extends Written {
  issue: number;
  body: string;
  state: "APPROVED" | "CHANGES_REQUESTED" | "COMMENTED" | "DISMISSED";
  commit: string;
}

export const REACTIONS = {
  THUMBS_UP: "+1",
  THUMBS_DOWN: "-1",
  LAUGH: "laugh",
  CONFUSED: "confused",
  HEART: "heart",
  HOORAY: "hooray",
  ROCKET: "rocket",
  EYES: "eyes",
} as const;

export interface ReactionRecord {
  id: number;
  /** The node id of a comment or review. */
  subject: string;
  user: Account;
  content: (typeof REACTIONS)[keyof typeof REACTIONS];
  createdAt: string;
}

export interface EventRecord {
  id: number;
  issue: number;
  event: string;
  actor: Account;
  createdAt: string;
  commit?: string;
  /** For a force push, the head that it replaced. */
  before?: string;
  label?: string;
  rename?: { from: string; to: string };
  app?: GitHubApp;
  reviewer?: Account;
  dismissal?: { review: number; state: ReviewRecord["state"]; message: string };
}

export interface CheckSuiteRecord {
  id: number;
  repository: number;
  sha: string;
  app: GitHubApp;
  /** Each workflow run has a suite of its own. */
  run?: number;
}

export interface CheckRunRecord {
  id: number;
  repository: number;
  suite: number;
  sha: string;
  app: GitHubApp;
  name: string;
  status: "queued" | "in_progress" | "completed";
  conclusion: string | null;
  externalId: string;
  detailsUrl: string | null;
  startedAt: string;
  completedAt: string | null;
  output: { title: string | null; summary: string | null; text: string | null };
  actions: { label: string; description: string; identifier: string }[];
}

export interface ActivityRecord {
  id: number;
  repository: number;
  ref: string;
  before: string;
  after: string;
  type: "push" | "force_push" | "branch_creation" | "branch_deletion" | "pr_merge" | "merge_queue_merge";
  actor: Account;
  timestamp: string;
}

export interface MembershipRecord {
  id: number;
  team: string;
  login: string;
  role: "member" | "maintainer";
  state: "active" | "pending";
}

export interface WorkflowRecord {
  id: number;
  repository: number;
  path: string;
  name: string;
  createdAt: string;
}

export const RUN_CONCLUSIONS = ["success", "failure", "cancelled", "timed_out", "skipped", "neutral"] as const;
export type RunConclusion = (typeof RUN_CONCLUSIONS)[number];

export interface JobPlan {
  key: string;
  name: string;
  needs: string[];
  environment: string | undefined;
  /** Whether the job has `id-token: write`. */
  idToken: boolean;
}

export interface RunRecord {
  id: number;
  repository: number;
  workflow: WorkflowRecord;
  number: number;
  title: string;
  /** Any other run is a dispatch. */
  event?: "push";
  ref: string;
  commit: Commit;
  actor: Account;
  /** With their defaults. Only the run's own steps see them. */
  inputs: Record<string, string | boolean>;
  jobs: JobPlan[];
  createdAt: string;
}

export interface AttemptRecord {
  id: number;
  run: number;
  number: number;
  triggeredBy: Account;
  status: "queued" | "waiting" | "in_progress" | "completed";
  conclusion: RunConclusion | null;
  reviews: { environment: string; by: Account; state: "approved" | "rejected" | "pending"; comment: string }[];
  startedAt: string;
  updatedAt: string;
}

/** A job has the id of its check run. */
export interface JobRecord extends JobPlan {
  id: number;
  attempt: number;
  status: AttemptRecord["status"];
  conclusion: RunConclusion | null;
  /** The apps whose protection rules have yet to approve it. */
  awaiting: number[];
  /** Its environment turned it away. */
  refused: boolean;
  completedAt: string | null;
}

export interface EnvironmentRecord {
  id: number;
  repository: number;
  name: string;
  protectedBranchesOnly: boolean;
  createdAt: string;
}

export interface ProtectionRuleRecord {
  id: number;
  environment: number;
  app: GitHubApp;
}
