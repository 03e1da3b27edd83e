import { createInterface } from "node:readline";
import { parseRepositoryName, readTarget, type Target, type TargetOptions } from "../../client/connect.ts";
import { GitHubError, UserError } from "../../core/errors.ts";
import { SHARED_REPOSITORY } from "../../core/github-site.ts";
import { DEFAULT_POLICY, POLICY_PATH, type Policy } from "../../core/policy/policy.ts";
import { formatProblems } from "../../core/policy/problem.ts";
import { printable } from "../../core/printable.ts";
import { Connection, RepositoryConnection } from "../../github/connection.ts";
import { readHasQueue, readRulesets, writeRuleset } from "../../github/protection.ts";
import { readRepositoryByName } from "../../github/repository.ts";
import { diagnose } from "../../install/diagnose.ts";
import type { TopicFinding } from "../../install/finding.ts";
import { isGated } from "../../install/gated-branches.ts";
import { plainPattern, planRulesets, rulesetTargets } from "../../install/plan-ruleset.ts";
import { isPolicyGuarded, readInstalledPolicy, tokenClient } from "../../install/read-repository.ts";
import {
  type Environment,
  hasCredentials,
  readSettings,
  readSiteSettings,
  withEnvFile,
} from "../../server/settings.ts";

const UNHEALTHY = 2;

export async function doctor(repo: string, { json }: { json?: boolean }): Promise<void> {
  const name = parseRepositoryName(repo);
  const env = withEnvFile(".env", process.env);
  if (!hasCredentials(env)) {
    throw new UserError("No App is configured. Run this where `countersign serve` runs, with the same settings.");
  }
  const settings = readSettings(env);
  const admin = process.env.GH_TOKEN?.trim() ? await readAdminTarget({ repo }, env) : null;
  const findings = await diagnose(settings, name, admin?.token).catch((cause: unknown) => {
    if (!(cause instanceof GitHubError)) throw cause;
    throw new UserError(`${cause.message}. Check that ${settings.baseUrl} can be reached, and try again.`, { cause });
  });
  const count = (wanted: string): number => findings.filter(({ status }) => status === wanted).length;
  const ok = count("problem") === 0;
  const totals = `Problems: ${count("problem")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`;
  if (json) console.log(JSON.stringify({ repository: repo, ok, findings }));
  else console.log([...findings.flatMap(format), "", totals].join("\n"));
  if (!ok) process.exitCode = UNHEALTHY;
}

function format(finding: TopicFinding): string[] {
  const label = finding.status.padEnd(11) + finding.topic.padEnd(14);
  const fix = "fix" in finding ? [`${"Fix: ".padStart(label.length + 5)}${finding.fix}`] : [];
  return [label + finding.message, ...fix].map(printable);
}

export async function protectRepository(
  repo: string,
  { appId, yes = false }: { appId?: string; yes?: boolean },
): Promise<void> {
  const target = await readAdminTarget({ repo, appId }, withEnvFile(".env", process.env));
  await protect(target, yes).catch((cause: unknown) => {
    throw cause instanceof GitHubError ? explain(cause, repo) : cause;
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
    shared && !isGated(defaultBranch, { policy, defaultBranch }) && !(await isPolicyGuarded(github, appId, policy));
  if (needsReview && policy.approvers.keys)
    throw new UserError(
      `A review cannot guard a policy that has keys. Add ${printable(defaultBranch)} to its \`branches\` first.`,
    );
  const queues = await readQueues(github, targets.include, defaultBranch);
  const rulesets = await readRulesets(github);
  const planned = planRulesets(targets, { defaultBranch, rulesets, queues, needsReview }, appId);
  const outcome = `the check from App ${appId}, and an up-to-date branch or a merge queue`;
  const next = `\`countersign doctor ${name}\` checks the rest.`;
  if (planned.length === 0) return console.log(`${name} already requires ${outcome}. Nothing to do. ${next}`);

  for (const ruleset of planned) console.log(JSON.stringify(ruleset, null, 2).split("\n").map(printable).join("\n"));
  console.log(`\nWith this added, the policy's branches of ${name} require ${outcome}.`);
  if (needsReview) console.log("Its default branch, which holds the organization's policy, requires a review.");
  const caution = `Unless the App is installed on ${name} too, its pull requests will wait for a check that never comes.`;
  if (shared) console.log(caution);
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
async function readQueues(github: RepositoryConnection, include: string[], defaultBranch: string): Promise<string[]> {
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

/** `env` includes `.env`. That may name the App, but a file in a checkout must not say where a person's token goes. */
export async function readAdminTarget(options: TargetOptions, env: Environment): Promise<Target> {
  const target = await readTarget(options, { ...process.env, APP_ID: env.APP_ID }, process.cwd());
  const { baseUrl } = readSiteSettings(env);
  if (target.api === baseUrl) return target;
  throw new UserError(
    `The App is on ${baseUrl}, and your token would go to ${target.api}. Set GHE_HOST in the environment itself.`,
  );
}
