import type { Comment } from "./command.ts";
import type { Digest, Oid } from "./ids.ts";
import type { Push } from "./trail.ts";

/** What a delivery about a thread adds to GitHub's live state: who did what, and text that may be gone by now. */
export type ThreadNotice =
  | { kind: "changed"; head: Oid | null }
  | { kind: "opened"; head: Oid }
  | { kind: "pushed"; push: Push }
  | { kind: "commented"; comment: Comment }
  | { kind: "tampered"; comment: string }
  | { kind: "status-tampered" }
  | { kind: "issue-edited"; wording: Digest; at: number };

export type RepositoryNotice =
  | { kind: "sweep" }
  | { kind: "organization-policy" }
  | { kind: "rerun"; head: Oid }
  | { kind: "check-changed"; head: Oid; check: string; app: number }
  /** `commits` is null if the push did more than add the commits listed, or if they remove a file or touch CODEOWNERS. */
  | { kind: "branch-moved"; branch: string; isDefault: boolean; after: Oid; commits: Oid[] | null };

export type Notice = ThreadNotice | RepositoryNotice;
