/** What tells the selftest's own work from anyone else's. It is on GitHub, so a run needs nothing from the last. */

/** Starts each commit's message, and the title of each pull request and issue. */
export const TITLE = "Countersign selftest: ";
/** Starts the body of each pull request and issue. */
export const BODY = "<!-- countersign selftest -->\n";
export const BRANCHES = "countersign-selftest/";
export const GATE_RULESET = "Countersign selftest: the gate";
export const EXPERIMENT_RULESET = "Countersign selftest: an experiment";
export const WORKFLOW = "countersign-selftest.yml";
