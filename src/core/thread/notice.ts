import type { DispatchAction } from "../action/action.ts";
import type { Account, Digest, Oid, SessionId } from "../ids.ts";
import type { Push } from "../provenance/trail.ts";
import type { Comment } from "./command.ts";
import type { Attempt, Fate } from "./execution.ts";

/** What a delivery about a thread adds to GitHub's live state: who did what, and text that may be gone by now. */
export type ThreadNotice =
  | { kind: "changed"; head: Oid | null }
  | { kind: "opened"; head: Oid }
  | { kind: "pushed"; push: Push }
  /** Through a stack, it may now land elsewhere than on its own base. Its timeline shows no change of base. */
  | { kind: "redirected"; head: Oid | null; by: Account | null }
  | { kind: "merged" }
  | { kind: "commented"; comment: Comment }
  /** A new comment whose commands are not kept, because they may hold redacted arguments. The pass reads it from GitHub. */
  | { kind: "withheld" }
  | { kind: "tampered"; comment: string }
  | { kind: "status-tampered" }
  | RunReport
  | { kind: "dispatch-ended"; proposal: string; session: SessionId; fate: Fate | "moved" | "stale" }
  | { kind: "issue-edited"; wording: Digest; at: number };

/** What the App itself has found out about a run, on its way to the thread where people answer it. */
export type RunReport = { by: Account; workflow: string } & Attempt &
  (
    | { kind: "petitioned"; action: DispatchAction; until: number }
    | {
        kind: "unapproved";
        action: DispatchAction | null;
        cancelled: boolean;
        /** Why its inputs make no action. */
        problem?: string;
      }
  );

export type RunNotice =
  | { kind: "run-seen"; status: string }
  | { kind: "protection-asked"; environment: string }
  /** All but `inputs` and `until` is proved by the run's OIDC token. */
  | {
      kind: "gate-asked";
      ask: Digest;
      attempt: number;
      workflow: string;
      ref: string;
      commit: Oid;
      inputs: [string, string][];
      /** Its inputs were redacted, and `inputs` is empty. */
      withheld?: true;
      until: number;
    };

/** What a `workflow_dispatch` delivery says. It names no run. */
export interface DispatchHint {
  workflow: string;
  ref: string;
  sender: number;
  inputs: [string, string][];
}

export type RepositoryNotice =
  | ({ kind: "dispatch-seen" } & DispatchHint)
  | { kind: "sweep" }
  | { kind: "tag-pushed"; by: Account; commit: Oid; at?: number }
  | { kind: "organization-policy" }
  /** The rights of this account may have changed, or for null those of anyone. */
  | { kind: "rights-changed"; account: number | null }
  | { kind: "workflow-changed"; head: Oid; ended: boolean }
  | { kind: "rerun"; head: Oid }
  | { kind: "check-changed"; head: Oid; check: string; app: number }
  | { kind: "button"; head: Oid; comment: Comment; thread: number }
  | BranchMoved;

export interface BranchMoved {
  kind: "branch-moved";
  branch: string;
  isDefault: boolean;
  by: Account;
  before: Oid;
  after: Oid;
  forced: boolean;
  effect: PushEffect | null;
  /** The commits that no branch had before, where the delivery lists them all. */
  brought?: Oid[];
}

/** Null is for a push that could change anything: it was forced, is too long to be listed, or touches CODEOWNERS. */
export interface PushEffect {
  tree: Oid;
  commits: Oid[];
  added: string[];
  removed: string[];
  /** Each commit's `commitShape`. A notice that an older version stored has none. */
  shapes?: string[];
}

export type GroupNotice = { kind: "group-created" | "group-destroyed" };

export type Notice = GroupNotice | ThreadNotice | RepositoryNotice | RunNotice;
