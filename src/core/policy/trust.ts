/** The login and the id on github.com of what a workflow acts as with `GITHUB_TOKEN`. */
const ACTIONS_BOT = ["github-actions[bot]", 41898282];

export const ACTIONS_BOT_WARNING =
  "`trusted` names github-actions[bot]. Any branch's workflow can act as github-actions[bot], " +
  "so an agent that can push a workflow can pass its work off as a person's.";

/** Whether a policy's login or id is that bot's. */
export function namesActionsBot(user: string | number): boolean {
  return ACTIONS_BOT.includes(user);
}
