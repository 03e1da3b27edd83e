export type Quirks = typeof DEFAULT_QUIRKS;

/** Behaviour that GitHub's documentation leaves open. A test can switch each to the other answer. */
export const DEFAULT_QUIRKS = {
  dispatchWebhookHasDefaults: true,
  dispatchBooleansAreStrings: true,
  /** GitHub Enterprise Server 3.19 and earlier refuse a dispatch that has `return_run_details`. */
  dispatchTakesRunDetails: true,
  /** An old run can lack `triggering_actor`. */
  runsHaveTriggeringActor: true,
  /** A run that waits for its concurrency group has no jobs, and so no check runs, until it starts. */
  runsStartAtOnce: true,
  /** Check runs count towards the limits on creating content. */
  checkRunsAreContent: true,
  /** So do edits of comments. */
  editsAreContent: true,
  /** Of two runs of a required check from one second, the later counts, and not the earlier. */
  laterRunCounts: true,
  /** A completed check run can be given another conclusion. */
  completedRunsChange: true,
  /** A rebase merge goes ahead even if it lands something other than a merge would. */
  rebaseLandsAnything: true,
  /** A rebase merge applies a commit whose patch the base has had, where git would drop it. */
  rebaseKeepsKnownPatches: true,
  /** A comment's webhook has `performed_via_github_app`. */
  commentWebhookNamesApp: true,
  /** The repositories, as `owner/name`, and the bots' logins, whose GraphQL nodes an IP allow list keeps from the App. */
  behindAllowList: [] as readonly string[],
};
