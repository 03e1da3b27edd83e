import type { Oid } from "../ids.ts";

/** How a pull request reached its base branch. */
export interface Landed {
  /** A queue uses one of the first three. With `fast-forward`, the head itself was pushed to the base. */
  method: "merge" | "squash" | "rebase" | "fast-forward";
  /** The last commit that the merge put on the base. */
  commit: Oid;
  /** The commit that it built on. The difference from here to `commit` is all that this pull request landed. */
  onto: Oid;
  /** The base's tip before the push. It is older than `onto` where a queue or a stack landed others in that push. */
  tip: Oid;
}
