/** What both the help and a command need. A command that took it from `arguments.ts` would load commander a second time. */

export const DEFAULT_COUNT = 20;

/** The code with which `env` and `timeout` say that the program never ran. */
export const NOT_RUN = 125;
