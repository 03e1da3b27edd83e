/** One wrong line each in `core/thread`, which `--core --fault NAME` plants in a copy of the built code. */
export const CORE_FAULTS: Record<string, { right: string; wrong: string }> = {
  "loss-undone": { right: "stands(one) && (one.at <= at", wrong: "(one.at <= at" },
  "unsettled-review-counts": { right: "!isFirst && !hasSettled(proposal, heard)", wrong: "false" },
  "review-of-any-commit": { right: "!sameDigest(seen, digest)", wrong: "false" },
  "reopening-keeps-session": { right: "t.thread.reopened !== pullRequest.reopened", wrong: "false" },
  "stale-line-counts": { right: "reference.revision !== heard.revision", wrong: "false" },
  "revision-repeats": { right: "proposal.revision += 1;", wrong: "proposal.revision = 1;" },
  "related-edit-keeps": { right: "!t.context.workOut(key, bearsOn(edit, t.action(digest), involved))", wrong: "true" },
  "unrelated-edit-voids": { right: "edit === null", wrong: "true" },
  "edit-keeps-grant": { right: "!counts || !this.context.intact(comment)", wrong: "!counts" },
  "late-yes-beats-no": { right: "!last || last.at < at ||", wrong: "true ||" },
  "stray-push-ignored": { right: "passedThrough(t, pullRequest, to, at);", wrong: "return;" },
  "anyone-revokes": { right: '!own && !hasRole(rights, "admin")', wrong: "false" },
  "half-allow-counts": {
    right: "allow(command.patterns, ruledOut, order)",
    wrong: "allow(command.patterns, false, order)",
  },
  "second-allow-voids": { right: "amendments.some(same)", wrong: "false" },
  "any-earlier-line-counts": { right: "permitted?.revision === revision && permitted.digest === digest &&", wrong: "" },
  "waiver-carried": {
    right: "pullRequest.approvals.filter((one) => stands(one) && one.waives === null)",
    wrong: "pullRequest.approvals.filter(stands)",
  },
  "suspended-objective-counts": { right: "if (!isUnedited(t, issue, objective.version))", wrong: "if (false)" },
  "tick-is-an-edit": { right: "version(earlier) === since", wrong: "false" },
  "claim-unjudged": { right: 'decision.verdict.outcome !== "success"', wrong: "false" },
  "plain-yes-repeats": { right: "approval.repeats === true && stands(approval)", wrong: "stands(approval)" },
  "repeat-claimed-twice": {
    right: "execution.requests.filter((other) => other !== nonce)",
    wrong: "execution.requests",
  },
  "repeats-share-a-use": {
    right: "const { session, id, repeated } = proposal;",
    wrong: "const { session, id } = proposal, repeated = 0;",
  },
  "takeover-keeps-approval": {
    right: "execution.author?.id === by.id && execution.executor",
    wrong: "execution.executor",
  },
  "closing-cannot-recall": { right: "lostItsThread(t, execution) ||", wrong: "" },
  "no-cannot-recall": { right: "execution.cleared = false;", wrong: "" },
  "denial-not-inherited": { right: "const source of others", wrong: "const source of []" },
  "uses-not-counted": { right: "return holders.size;", wrong: "return 0;" },
  "state-changed-in-place": {
    right: "this.#copies.set(copy.id, copy);",
    wrong: "this.#copies.set(copy.id, copy); proposal.decided = copy.decided;",
  },
};
