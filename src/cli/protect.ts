import { createInterface } from "node:readline";
import { Command } from "commander";
import type { Target } from "../client/read-target.ts";
import { POLICY_PATH } from "../core/policy.ts";
import { printable } from "../core/printable.ts";
import { UserError } from "../core/user-error.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { GitHubError } from "../github/github-error.ts";
import { readRulesets } from "../github/read-protection.ts";
import { readRepositoryByName } from "../github/read-repository-by-name.ts";
import { writeRuleset } from "../github/write-ruleset.ts";
import { planRuleset } from "../install/plan-ruleset.ts";
import { readInstalledPolicy } from "../install/read-installed-policy.ts";
import { rulesetTargets } from "../install/ruleset-targets.ts";
import { tokenClient } from "../install/token-client.ts";
import { withEnvFile } from "../server/env-file.ts";
import { formatProblems } from "./format-problems.ts";
import { readAdminTarget } from "./read-admin-target.ts";

export function protectCommand(): Command {
  return new Command("protect")
    .description("require the App's check on the policy's branches, by adding a ruleset")
    .argument("<OWNER/REPO>", "the repository")
    .option("--app-id <ID>", "the App that the check must come from (default: COUNTERSIGN_APP_ID or APP_ID)")
    .option("-y, --yes", "create the ruleset without asking")
    .addHelpText("after", "\nAn admin's token comes from GH_TOKEN or GITHUB_TOKEN. No existing ruleset is changed.")
    .action(async (repo: string, { appId, yes = false }: { appId?: string; yes?: boolean }) => {
      const target = await readAdminTarget({ repo, appId }, withEnvFile(".env", process.env));
      await protect(target, yes).catch((cause: unknown) => {
        throw cause instanceof GitHubError ? explain(cause, repo) : cause;
      });
    });
}

async function protect({ api, token, repository, appId }: Target, confirmed: boolean): Promise<void> {
  const octokit = tokenClient(api, token);
  const { defaultBranch, ...found } = await readRepositoryByName(new Connection(octokit), repository);
  const github = new RepositoryConnection(octokit, { ...found, installation: 0 });
  const name = `${found.owner}/${found.name}`;
  const { parsed } = await readInstalledPolicy(github);
  if ("problems" in parsed) {
    const problems = formatProblems(POLICY_PATH, parsed.problems);
    throw new UserError(`The policy says which branches to protect, and it is invalid. Correct it first.\n${problems}`);
  }
  const ruleset = planRuleset(rulesetTargets(parsed.policy), await readRulesets(github), appId, defaultBranch);
  const next = `\`countersign doctor ${name}\` checks the rest.`;
  if (ruleset === null)
    return console.log(`${name} already requires the check from App ${appId}. Nothing to do. ${next}`);

  const shown = JSON.stringify(ruleset, null, 2).split("\n").map(printable).join("\n");
  console.log(
    `${shown}\n\nWith this ruleset, those branches of ${name} change only by a pull request that passes the check.`,
  );
  if (!confirmed) await confirm();
  console.log(`Created ruleset ${await writeRuleset(github, ruleset)}. ${next}`);
}

async function confirm(): Promise<void> {
  if (!process.stdin.isTTY) throw new UserError("Nothing was created. To confirm without a terminal, add --yes.");
  const terminal = createInterface(process.stdin, process.stdout);
  const answer = await new Promise<string>((resolve) => {
    terminal.once("close", () => resolve("")).question("Create it? [y/N] ", resolve);
  });
  terminal.close();
  if (!/^y(es)?$/i.test(answer.trim())) throw new UserError("Nothing was created.");
}

function explain({ message, status, cause }: GitHubError, repo: string): UserError {
  const said = cause instanceof Error ? `: ${printable(cause.message.replace(/ - https?:\S+$/, ""))}` : "";
  const advice = [401, 403, 404].includes(status)
    ? "Check the name, and that the token is an admin's with write access to Administration."
    : "It is safe to run this again.";
  return new UserError(`${message.replace("{owner}/{repo}", repo)}${said.replace(/\.$/, "")}. ${advice}`);
}
