import { createInterface } from "node:readline";
import { Command } from "commander";
import type { Target } from "../../client/connect.ts";
import { GitHubError, UserError } from "../../core/errors.ts";
import { SHARED_REPOSITORY } from "../../core/github-site.ts";
import { DEFAULT_POLICY, POLICY_PATH, type Policy } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { Connection, RepositoryConnection } from "../../github/connection.ts";
import { readHasQueue, readRulesets, writeRuleset } from "../../github/protection.ts";
import { readRepositoryByName } from "../../github/repository.ts";
import { isGated } from "../../install/gated-branches.ts";
import { plainPattern, planRulesets, rulesetTargets, type Targets } from "../../install/plan-ruleset.ts";
import { isPolicyGuarded, readInstalledPolicy } from "../../install/read-installed-policy.ts";
import { tokenClient } from "../../install/token-client.ts";
import { withEnvFile } from "../../server/env-file.ts";
import { formatProblems } from "../policy-file.ts";
import { readAdminTarget } from "../read-admin-target.ts";

export function protectCommand(): Command {
  return new Command("protect")
    .description("require the App's check and an up-to-date branch on the policy's branches, by adding a ruleset")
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
  const policy = await readBranchesPolicy(github, appId);
  const targets = rulesetTargets(policy);
  const shared = found.name.toLowerCase() === SHARED_REPOSITORY;
  const needsReview =
    shared && !isGated(defaultBranch, { policy, defaultBranch }) && !(await isPolicyGuarded(github, appId));
  const queues = await readQueues(github, targets, defaultBranch);
  const planned = planRulesets(
    targets,
    { defaultBranch, rulesets: await readRulesets(github), queues, needsReview },
    appId,
  );
  const outcome = `the check from App ${appId}, and an up-to-date branch or a merge queue`;
  const next = `\`countersign doctor ${name}\` checks the rest.`;
  if (planned.length === 0) return console.log(`${name} already requires ${outcome}. Nothing to do. ${next}`);

  for (const ruleset of planned) console.log(JSON.stringify(ruleset, null, 2).split("\n").map(printable).join("\n"));
  console.log(`\nWith this added, the policy's branches of ${name} require ${outcome}.`);
  if (needsReview) console.log("Its default branch, which holds the organization's policy, requires a review.");
  if (shared)
    console.log(
      `Unless the App is installed on ${name} too, its pull requests will wait for a check that never comes.`,
    );
  if (!confirmed) await confirm();
  for (const ruleset of planned) console.log(`Created ruleset ${await writeRuleset(github, ruleset)}.`);
  console.log(next);
}

/** The policy that says which branches to protect. */
async function readBranchesPolicy(github: RepositoryConnection, appId: number): Promise<Policy> {
  const { parsed, unguarded } = await readInstalledPolicy(github, appId);
  if ("policy" in parsed) return parsed.policy;
  if (!unguarded) {
    const problems = formatProblems(POLICY_PATH, parsed.problems);
    throw new UserError(`The policy says which branches to protect, and it is invalid. Correct it first.\n${problems}`);
  }
  console.log(
    `The policy in ${unguarded} is not obeyed, since anyone who can write there can change it, so only the default branch ` +
      `is looked at. Run \`countersign protect ${unguarded}\`, and then this again.\n`,
  );
  return DEFAULT_POLICY;
}

/** A merge queue is for one branch by name, never for a pattern. */
async function readQueues(
  github: RepositoryConnection,
  { include }: Targets,
  defaultBranch: string,
): Promise<string[]> {
  const queues: string[] = [];
  for (const ref of include.map((pattern) => plainPattern(pattern, defaultBranch))) {
    if (!/[*?[]/.test(ref) && (await readHasQueue(github, ref.slice("refs/heads/".length)))) queues.push(ref);
  }
  return queues;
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
