import type { Account } from "../core/ids.ts";
import { isAgent, isKnownAgent, isTrustable } from "../core/policy/agents.ts";
import { mapUsers, type Policy } from "../core/policy/policy.ts";
import { readPushers } from "../github/activity.ts";
import type { RepositoryConnection } from "../github/connection.ts";
import { readDispatchers } from "../github/runs.ts";
import type { Finding } from "./finding.ts";
import type { Layout } from "./gated-branches.ts";

/** The bots that lately dispatched runs or pushed to the default branch, and of which the policy says nothing. */
export async function examineBots(
  github: RepositoryConnection,
  { policy, defaultBranch }: Layout,
  ownLogin: string,
): Promise<Finding[]> {
  const deeds = [
    { deed: "dispatched runs", by: await readDispatchers(github) },
    { deed: `pushed to ${defaultBranch}`, by: await readPushers(github, defaultBranch) },
  ];
  const accounts = new Map(deeds.flatMap(({ by }) => by.map((account) => [account.id, account])));
  const findings = [...accounts.values()]
    .filter((account) => account.login !== ownLogin && isUnlisted(account, policy))
    .map((bot): Finding => {
      const done = deeds.filter(({ by }) => by.some(({ id }) => id === bot.id)).map(({ deed }) => deed);
      const message = `${bot.login} has ${done.join(" and ")}, and is neither built in, listed nor trusted.`;
      return { status: "warning", message, fix: linesFor(bot, policy) };
    });
  const message = `No bot that the policy leaves out has lately dispatched a run or pushed to ${defaultBranch}.`;
  return findings.length > 0 ? findings : [{ status: "ok", message }];
}

/** The policy is as it was written, and may name the bot by its login. */
function isUnlisted(account: Account, written: Policy): boolean {
  const policy = mapUsers(written, (user) => (user === account.login.toLowerCase() ? account.id : user));
  return isAgent(account, policy) && !isKnownAgent(account, policy);
}

function linesFor(bot: Account, policy: Policy): string {
  const listed = `agents: { ${bot.login.replace("[bot]", "")}: { users: [${JSON.stringify(bot.login)}] } }`;
  const otherwise = isTrustable(bot, policy)
    ? `If its work is as good as a person's, add \`trusted: [${JSON.stringify(bot.login)}]\`.`
    : "Otherwise leave it, since an agent can act as it.";
  return `To hold its runs and pushes to an agent's rules, add \`${listed}\` to the policy. ${otherwise}`;
}
