import type { Reason } from "../core/verdict/verdict.ts";
import { exact } from "./markdown.ts";

export function explainRebase({ cause, path }: Extract<Reason, { code: "rebase-needed" }>): string {
  const where = path === null ? "these changes" : exact(path);
  switch (cause) {
    case "moved":
      return `the base branch has moved or removed files, or edited one that this removes, so git could land ${where} somewhere else. Rebase or update the branch.`;
    case "hidden":
      return `a commit of this branch makes a change to ${where}, a CRITICAL path, that the digest does not show, and merging would put that commit on the base branch. Squash the branch into one commit, which keeps the digest. A plain rebase is not enough.`;
    case "dropped":
      return `the base branch has had the same patch as one of these commits. A rebase merge may drop that commit, and would then land ${where} differently from the digest. Merge the base branch into this one, or squash it into one commit.`;
    case "merge-commit":
    case "unverified": {
      if (path === null)
        return "the App could not work out what the commits would land one by one, because they or the base branch's are too many, too large or too much alike. Squash the branch into one commit, which keeps the digest.";
      const doubt = cause === "merge-commit" ? "would" : "might";
      return `this repository allows rebase merges, which replay the commits one by one, drop merge commits and ${doubt} land ${where} differently from the digest. Rebase or squash the branch.`;
    }
  }
}
