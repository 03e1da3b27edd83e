import type { Comment } from "./command.ts";
import type { Oid } from "./ids.ts";
import type { Push } from "./trail.ts";

/** What a delivery about a pull request adds to GitHub's live state: who did what, and text that may be gone by now. */
export type ThreadNotice =
  | { kind: "changed"; head: Oid | null }
  | { kind: "opened"; head: Oid }
  | { kind: "pushed"; push: Push }
  | { kind: "commented"; comment: Comment }
  | { kind: "tampered"; comment: string }
  | { kind: "status-tampered" };

export type RepositoryNotice =
  | { kind: "sweep" }
  | { kind: "rerun"; head: Oid }
  /** `commits` is null if the push did more than add the commits listed and edit or add files. */
  | { kind: "branch-moved"; branch: string; isDefault: boolean; after: Oid; commits: Oid[] | null };

export type Notice = ThreadNotice | RepositoryNotice;
