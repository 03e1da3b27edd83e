import { isShared } from "../../changes/find-policy.ts";
import {
  parseRepositoryName,
  readAccess,
  readAppId,
  readTarget,
  type Target,
  type TargetOptions,
} from "../../client/connect.ts";
import { enterpriseToken } from "../../client/read-token.ts";
import { GitHubError, UserError } from "../../core/errors.ts";
import { DEFAULT_POLICY, type Policy } from "../../core/policy/policy.ts";
import { printable } from "../../core/printable.ts";
import { Connection, RepositoryConnection } from "../../github/connection.ts";
import { writeRuleset } from "../../github/protection.ts";
import { readRepositoryByName } from "../../github/repository.ts";
import { diagnose } from "../../install/diagnose.ts";
import { invalidPolicy, planProtection } from "../../install/plan-protection.ts";
import { readInstalledPolicy, tokenClient } from "../../install/read-repository.ts";
import { describeRefusal, lacksRulesets } from "../../install/refusal.ts";
import {
  type Environment,
  hasCredentials,
  readSettings,
  readSiteSettings,
  type Settings,
  withEnvFile,
} from "../../server/settings.ts";
import { confirm } from "../confirm.ts";
import { findingLines, requirement, rulesetLines } from "../install-output.ts";
import { doctorOrganization, protectOrganization } from "./organization.ts";

const UNHEALTHY = 2;

export async function doctor(name: string, { json = false }: { json?: boolean }): Promise<void> {
  const examine = isOwner(name) ? doctorOrganization : doctorRepository;
  const env = withEnvFile(".env", process.env);
  const settings = readDoctorSettings(env);
  // The server's own GITHUB_TOKEN and gh's login are not taken unasked.
  const { GH_TOKEN, GHE_HOST } = process.env;
  const given = GH_TOKEN?.trim() || (GHE_HOST && enterpriseToken(settings.baseUrl, process.env)?.trim());
  const admin = given ? await readAdminToken(env, given) : undefined;
  const ok = await examine(name, settings, admin, json).catch((cause: unknown) => {
    if (!(cause instanceof GitHubError)) throw cause;
    throw new UserError(`${cause.message}. Check that ${settings.baseUrl} can be reached, and try again.`, { cause });
  });
  if (!ok) process.exitCode = UNHEALTHY;
}

async function doctorRepository(
  repo: string,
  settings: Settings,
  token: string | undefined,
  json: boolean,
): Promise<boolean> {
  const findings = await diagnose(settings, parseRepositoryName(repo), token);
  const count = (wanted: string): number => findings.filter(({ status }) => status === wanted).length;
  const ok = count("problem") === 0;
  const totals = `Problems: ${count("problem")}. Warnings: ${count("warning")}. Not checked: ${count("unchecked")}.`;
  if (json) console.log(JSON.stringify({ repository: repo, ok, findings }));
  else console.log([...findings.flatMap(findingLines), "", totals].join("\n"));
  return ok;
}

export async function protect(name: string, { appId, yes = false }: { appId?: string; yes?: boolean }): Promise<void> {
  const env = withEnvFile(".env", process.env);
  try {
    if (!isOwner(name)) return await protectRepository(await readAdminTarget({ repo: name, appId }, env), yes);
    const settings = readProtectSettings(env, appId);
    if (!(await protectOrganization(name, settings, await readAdminToken(env), yes))) process.exitCode = UNHEALTHY;
  } catch (cause) {
    throw cause instanceof GitHubError ? explain(cause, name) : cause;
  }
}

async function protectRepository({ api, token, repository, appId }: Target, confirmed: boolean): Promise<void> {
  const octokit = tokenClient(api, token);
  const { defaultBranch, ...found } = await readRepositoryByName(new Connection(octokit), repository);
  const github = new RepositoryConnection(octokit, { ...found, installation: 0 });
  const name = `${found.owner}/${found.name}`;
  const policy = await readBranchesPolicy(github, appId);
  const { rulesets: planned, needsReview, findBypass } = await planProtection(github, { policy, defaultBranch }, appId);
  const outcome = requirement(appId);
  const next = `\`countersign doctor ${name}\` checks the rest.`;
  const conclude = async (allWell: string): Promise<void> => {
    const flaw = await findBypass();
    if (!flaw) return console.log(allWell);
    const lead = `${name} is not protected yet, and this command never edits a ruleset.`;
    console.log([lead, ...findingLines({ topic: "bypass", ...flaw }), next].join("\n"));
    process.exitCode = UNHEALTHY;
  };
  if (planned.length === 0) return conclude(`${name} already requires ${outcome}. Nothing to do. ${next}`);

  for (const ruleset of planned) console.log(rulesetLines(ruleset).join("\n"));
  console.log(`\nWith this added, the policy's branches of ${name} require ${outcome}.`);
  if (needsReview) console.log("Its default branch, which holds the organization's policy, requires a review.");
  const caution = `Unless the App is installed on ${name} too, its pull requests will wait for a check that never comes.`;
  if (isShared(found)) console.log(caution);
  if (!confirmed) await confirm("Create it?");
  for (const ruleset of planned) console.log(`Created ruleset ${await writeRuleset(github, ruleset)}.`);
  await conclude(next);
}

/** The policy that says which branches to protect. */
async function readBranchesPolicy(github: RepositoryConnection, appId: number): Promise<Policy> {
  const { parsed, unguarded } = await readInstalledPolicy(github, appId);
  if ("policy" in parsed) return parsed.policy;
  if (!unguarded) throw invalidPolicy(parsed.problems);
  console.log(
    `The policy in ${unguarded} is not obeyed, since anyone who can write there can change it, so only the default branch ` +
      `is looked at. Run \`countersign protect ${unguarded}\`, and then this again.\n`,
  );
  return DEFAULT_POLICY;
}

/** Throws unless it is that, or the name of a repository. */
function isOwner(name: string): boolean {
  if (/^[\w-]+$/.test(name)) return true;
  if (!name.includes("/")) throw new UserError(printable(`${JSON.stringify(name)} is neither ORG nor OWNER/NAME.`));
  parseRepositoryName(name);
  return false;
}

const AS_SERVE = "Run this where `countersign serve` runs, with the same settings.";

function readDoctorSettings(env: Environment): Settings {
  if (hasCredentials(env)) return readSettings(env);
  throw new UserError(`No App is configured. ${AS_SERVE}`);
}

/** The App's id alone, which is enough to protect one repository, does not show where the App is installed. */
function readProtectSettings(env: Environment, given: string | undefined): Settings {
  if (!hasCredentials({ ...env, APP_ID: undefined }))
    throw new UserError(`The App's credentials are needed, since only it can say where it is installed. ${AS_SERVE}`);
  const settings = readSettings(env);
  const appId = readAppId({ appId: given }, { ...process.env, APP_ID: env.APP_ID });
  if (appId === settings.appId) return settings;
  throw new UserError(`App ${appId} was asked for, and the settings are those of App ${settings.appId}.`);
}

function explain(error: GitHubError, repo: string): UserError {
  if (lacksRulesets(error)) return new UserError(describeRefusal(error, repo));
  const advice = [401, 403, 404].includes(error.status)
    ? "Check the name, and that the token is an admin's with write access to Administration."
    : "It is safe to run this again.";
  return new UserError(`${describeRefusal(error, repo)} ${advice}`);
}

/** `env` includes `.env`. That may name the App, but a file in a checkout must not say where a person's token goes. */
export async function readAdminTarget(options: TargetOptions, env: Environment): Promise<Target> {
  return onAppsSite(await readTarget(options, { ...process.env, APP_ID: env.APP_ID }, process.cwd()), env);
}

async function readAdminToken(env: Environment, token?: string): Promise<string> {
  return onAppsSite(await readAccess({ token }, process.env, process.cwd()), env).token;
}

function onAppsSite<T extends { api: string }>(target: T, env: Environment): T {
  const { baseUrl } = readSiteSettings(env);
  if (target.api === baseUrl) return target;
  throw new UserError(
    `The App is on ${baseUrl}, and your token would go to ${target.api}. Set GHE_HOST in the environment itself.`,
  );
}
