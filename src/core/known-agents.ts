export const DEPENDABOT = 49699333;
export const RENOVATE = 29139614;
const COPILOT = 198982749;
const CLAUDE = 209825114;
const CURSOR = 206951365;
const DEVIN = 158243242;

/** The account ids on github.com of the agents that a policy or a command can name without listing them. */
export const AGENT_NAMES: ReadonlyMap<string, number> = new Map([
  ["copilot", COPILOT],
  ["claude", CLAUDE],
  ["cursor", CURSOR],
  ["devin", DEVIN],
  ["dependabot", DEPENDABOT],
  ["renovate", RENOVATE],
]);

/** The same by lower-case login. Copilot goes by three logins, and the users API does not know them all. */
export const KNOWN_AGENTS: ReadonlyMap<string, number> = new Map([
  ["copilot", COPILOT],
  ["copilot-swe-agent", COPILOT],
  ["copilot-swe-agent[bot]", COPILOT],
  ["claude[bot]", CLAUDE],
  ["cursor[bot]", CURSOR],
  ["devin-ai-integration[bot]", DEVIN],
  ["dependabot[bot]", DEPENDABOT],
  ["renovate[bot]", RENOVATE],
]);
