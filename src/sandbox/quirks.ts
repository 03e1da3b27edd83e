export type Quirks = typeof DEFAULT_QUIRKS;

/** Behaviour that GitHub's documentation leaves open. A test can switch each to the other answer. */
export const DEFAULT_QUIRKS = {
  dispatchWebhookHasDefaults: true,
  dispatchBooleansAreStrings: true,
};
