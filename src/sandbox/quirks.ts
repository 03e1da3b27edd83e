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
  /** The repositories, as `owner/name`, and the bots' logins, whose GraphQL nodes an IP allow list keeps from the App. */
  behindAllowList: [] as readonly string[],
};
