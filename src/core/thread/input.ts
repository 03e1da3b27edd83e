import type { Action, ExecutionAction } from "../action/action.ts";
import type { Move, Namesakes } from "../action/moves.ts";
import type { Landed } from "../action/pull-request-action.ts";
import type { Account, Digest, Oid } from "../ids.ts";
import type { Parties, Requirement, Rights, Role } from "../policy/approver.ts";
import type { BindingObjective, Contract, Obligation, Setback, Terms } from "../policy/contract.ts";
import type { Branch } from "../policy/in-force.ts";
import type { Policy } from "../policy/policy.ts";
import type { Problem } from "../policy/problem.ts";
import type { Provenance } from "../provenance/provenance.ts";
import type { Push, Pushes } from "../provenance/trail.ts";
import type { DispatchReading } from "../run/dispatch.ts";
import type { SignatureMark } from "../signature/statement.ts";
import type { Steps } from "../steps.ts";
import type { Binding } from "../verdict/binding.ts";
import type { Facts } from "../verdict/decide.ts";
import type { Obstacle } from "../verdict/verdict.ts";
import type { Comment, DispatchRequest } from "./command.ts";
import type { RunReport, ThreadNotice } from "./notice.ts";
import type { Attempt, Execution, KeptOffer, Objective, Scope } from "./state.ts";

/** What can change the authority in a thread. */
export type Input =
  /**
   * The first of each pass. What rests on an edited comment or issue is retracted, and pending executions get today's
   * contract. `edits` are those of the issue that deliveries told of.
   */
  | { kind: "review"; edits: { wording: Digest; at: number }[] }
  | ({ kind: "comment" } & Heard)
  | { kind: "run"; news: RunNews }
  /** Decides one execution, and claims it if its executor is ready. */
  | { kind: "settle"; execution: string }
  | { kind: "redaction"; execution: string }
  /** The database has been restored from a backup. */
  | { kind: "restore"; execution: string }
  | PullRequestInput;

export type PullRequestInput =
  /** Who has had a hand in it. That decides whether it is governed, and under a policy with keys so does `editsPolicy`. */
  | {
      kind: "provenance";
      provenance: Provenance;
      pushers: Account[];
      unattributed: boolean;
      pushes: FoundPushes;
      editsPolicy?: boolean;
    }
  /** Puts the contract in force, in the session that these pushes leave. `links` are the issues that its body names. */
  | { kind: "contract"; pushes: FoundPushes; links: number[] }
  /** A `stray` push did not lead to the head. `current` is the digest that the pull request has by now. */
  | { kind: "push"; push: Push; stray: boolean; current: Digest | null }
  | { kind: "head"; digest: Digest | null; base: string; retargeted: { id: string; createdAt: number } | null }
  /** `moved`: it has a new head. `lagging`: GitHub has not caught up with itself. */
  | ({ kind: "verdict"; moved: boolean; lagging: boolean } & Examined)
  /** It is judged as it stood at the merge. `required` says whether its base gets the required check. */
  | ({ kind: "merge"; merge: Landed & { by: Account | null; at: number }; required: boolean } & Examined)
  /** With `merge`, it ended in one that has been judged already or needs no judging. */
  | { kind: "close"; merge: { by: Account | null; head: Oid; commit: Oid | null } | null };

export type InputOf<K extends Input["kind"]> = Extract<Input, { kind: K }>;
export type RunNews = Extract<ThreadNotice, { kind: RunReport["kind"] | "dispatch-ended" }>;

export type FoundPushes = Omit<Pushes, "trail">;

/** What was found in a pull request's commits. `unread` says that they were too many to read. */
export interface Examined {
  head: Oid;
  base: string;
  obstacles: Obstacle[];
  unread: boolean;
}

export interface Heard {
  comment: Comment;
  /** It still stands as it was first written. */
  intact: boolean;
  /** Its first text is unknown, so it may only be answered, never obeyed. */
  rewritten: boolean;
  receivedAt: number | null;
}

/** An issue as GitHub has it now. */
export interface IssueText {
  number: number;
  title: string;
  body: string;
  editedAt: number | null;
  /** The id of the last reopening or renaming, which the text alone would not show once undone. */
  lastEvent: string | null;
  lastEventAt: number | null;
  open: boolean;
  closedAt: number | null;
}

export type Publication = Omit<Binding, "session">;

/** When people could first see a digest and revision: by GitHub's clock, which has whole seconds, and by ours. */
export interface TimedPublication extends Publication {
  githubAt: number;
  sentAt: number;
  /** If not, it was sent at this time and may or may not have been shown. */
  answered: boolean;
}

/** What a rule may ask. Each question has one answer throughout a pass, and costs something only once it is asked. */
export interface Context {
  now: number;
  policy: Policy;
  mode: Policy["mode"];
  /** Why the policy's file is not in force, if it is not. */
  invalid: Obstacle | null;
  /** Null in a repository with no commits. */
  defaultBranch: Branch | null;
  /** Keeps a result that is costly to compute. `key` has all that it depends on, apart from the policy. */
  remember<T>(key: string, compute: () => T): T;
  /** The same for work that may be long, so that other work can go on meanwhile. */
  workOut<T>(key: string, steps: Steps<T>): T;
  action(digest: Digest): Action;
  contract(digest: Digest): Contract;
  /** What someone may do, with those of the requirements' teams that they are in. */
  rights(account: Account, requirements?: Requirement[]): Rights;
  /** By the CODEOWNERS file of a pull request's base, or for an execution that of the default branch. */
  owners(paths: string[], parties: Parties, of: "pull-request" | "execution", policy: Policy): Requirement[];
  /** Whether a comment is still there, and was never edited. */
  intact(comment: string): boolean;
  /** When it happened, or 0. */
  moment(name: SignatureMark): number;
  publications(proposal: string): TimedPublication[];
  proofs(
    head: Oid,
    obligations: Obligation[],
    asOf: number | undefined,
    execution: boolean,
    earlier: Setback[],
  ): Proofs;
  /** The proposals that have used an agent's capability. */
  holders(agent: string): string[];
  objective(issue: number): Objective | null;
  /** Null if it was deleted or moved. */
  issue(number: number): IssueText | null;
  /** The issue as it is and as it was, newest first, back to the last edit that did more than tick or untick boxes. */
  beforeTicks(issue: IssueText): IssueText[];
  pullRequest: PullRequestContext | null;
  draft: DraftContext | null;
  runs: ExecutionContext;
}

export type Proofs = Pick<Facts, "proofs"> & { setbacks: Setback[] };

export interface PullRequestContext {
  /** The digest that it would have with no changes. */
  empty: Digest;
  /** For judging a merge: its time, and the objectives that were last in force. The merge itself closes their issues. */
  atMerge: { at: number; objectives: BindingObjective[] } | null;
  requesters(): Account[];
  /** Null for a head that is gone or too large. */
  digestAt(head: Oid): Digest | null;
  /** Whether a push is an update, or the very same change in other commits. */
  addsNothing(push: Push): boolean;
  /** The proof that one digest is the other's change on a newer base. */
  carryOver(from: Digest, to: Digest): object | null;
  /** Those of the pairs that share most of their lines. */
  moves(namesakes: Namesakes[]): Move[];
}

/** For the objective of the thread's own issue. */
export interface DraftContext {
  author: Account | null;
  /** The terms of the issue or of the `scope`, and the comment that offers them to these agents. */
  offer(issue: IssueText, agents: string[], scope?: Scope): { terms: Terms; text: string } | { problems: Problem[] };
  /** The offers that earlier passes made of drafts whose digests start like this. */
  offered(prefix: string): KeptOffer[];
  /** Whether the App had said this before the comment was written, and nobody has changed it. */
  wasShown(text: string, before: Comment): boolean;
  collaborator(login: string): { id: number; role: Role } | null;
  account(login: string): Account | null;
  /** The obligations of each pull request that works under it. */
  progress(): { open: string[]; met: string[] }[];
}

/** Those that ever had a digest which starts like this, or whose use came after this time. -1 asks for all. */
export type FinishedQuery = { digest: string } | { usedAfter: number };

export interface ExecutionContext {
  /** At least these, of the thread's executions that were filed when the pass began. */
  filed(query: FinishedQuery): Execution[];
  /** What a request means now. */
  dispatch(request: DispatchRequest): DispatchReading;
  /** Whether its arguments can be shown whole. */
  fits(action: ExecutionAction): boolean;
  isRedacted(action: ExecutionAction): boolean;
  hasCommit(commit: Oid): boolean;
  isOnDefaultBranch(commit: Oid): boolean;
  /** The executions in other threads that have this digest, at least those that anyone has answered. */
  elsewhere(commit: Oid, digest: Digest, kind: Execution["kind"]): Execution[];
  isGranted(attempt: Attempt): boolean;
  run(id: number): { attempt: number; status: string | null } | null;
}
