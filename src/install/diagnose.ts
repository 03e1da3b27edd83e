import { GitHubError, unless } from "../core/errors.ts";
import { DEFAULT_POLICY } from "../core/policy/policy.ts";
import { lookup } from "../engine/lookups.ts";
import { type Installation, readDeliveryAttempts, readInstallation, readWebhookConfig } from "../github/app.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { readBranches, readRuleset } from "../github/protection.ts";
import { type RepositoryName, readRepositoryByName } from "../github/repository.ts";
import type { Settings } from "../server/settings.ts";
import { readAppFile } from "../server/setup/app-manifest.ts";
import { examineApp, examineDeliveries, examineInstallation, examineWebhook, grantable } from "./examine-app.ts";
import { type BranchExam, examineBranch, examinePolicyBranch, examineUngated } from "./examine-branch.ts";
import { examineKeys, type KeyedAccount, readKeyedAccounts } from "./examine-keys.ts";
import { examineBots, examineOwners, examinePolicy } from "./examine-policy.ts";
import type { Finding, Topic, TopicFinding } from "./finding.ts";
import { gatedBranches } from "./gated-branches.ts";
import { type Guard, guardOf } from "./guards.ts";
import { readInstalledPolicy, tokenClient } from "./read-repository.ts";
import { GET_RULESETS, lacksRulesets, NO_RULESETS } from "./refusal.ts";
import { type SignedIn, signIn } from "./sign-in.ts";

/** Everything is read as the App, but for what GitHub shows only to admins, which takes `adminToken`. Nothing is written. */
export async function diagnose(settings: Settings, name: RepositoryName, adminToken?: string): Promise<TopicFinding[]> {
  const signedIn = await signIn(settings);
  const installation = await readInstallation(signedIn.asApp, name);
  const findings = await examineSetup(signedIn, installation);
  if (!installation || installation.suspended_at) {
    const message = "The policy and the branches' rules are read through the installation.";
    return [...findings, { topic: "policy", status: "unchecked", message, fix: "Mend that, and run this again." }];
  }

  const octokit = await signedIn.probot.auth(installation.id);
  const rest = await about("policy", async () => {
    const { defaultBranch, ...found } = await readRepositoryByName(new Connection(octokit), name);
    const repository = { ...found, installation: installation.id };
    const github = new RepositoryConnection(octokit, repository);
    const admin = adminToken ? new RepositoryConnection(tokenClient(settings.baseUrl, adminToken), repository) : null;
    return examineRepository(signedIn, { github, admin, target: `${found.owner}/${found.name}` }, defaultBranch);
  });
  return [...findings, ...rest];
}

/** What holds for every repository of an installation. */
export async function examineSetup(
  { settings, asApp, app }: SignedIn,
  installation: Installation | null,
  owner?: string,
): Promise<TopicFinding[]> {
  const { default_permissions: permissions, default_events: events } = readAppFile();
  const needed = grantable({ permissions, events }, installation);
  return [
    ...(await about("app", async () => examineApp({ ...app, ...grantable(app, installation) }, needed))),
    ...(await about("installation", async () => examineInstallation(installation, app, needed, owner))),
    ...(await about("webhook", async () => examineWebhook(await readWebhookConfig(asApp), settings))),
    ...(await about("deliveries", async () => examineDeliveries(await readDeliveryAttempts(asApp)))),
  ];
}

export async function examineRepository(
  { settings: { appId }, app }: SignedIn,
  access: Pick<BranchExam, "github" | "admin" | "target">,
  defaultBranch: string,
): Promise<TopicFinding[]> {
  const { github, admin } = access;
  const exam = { ...access, appId, guard: lookup((id: number) => readGuard(github, admin, id)).load };
  const installed = await readInstalledPolicy(github, appId);
  const findings = await about("policy", () => examinePolicy(github, installed));
  const valid = "policy" in installed.parsed ? installed.parsed.policy : null;
  const layout = { policy: valid ?? DEFAULT_POLICY, defaultBranch, existing: await readBranches(github) };
  const gated = gatedBranches(layout);
  const keyed: KeyedAccount[] = [];
  const keys = await about("keys", async () => {
    keyed.push(...(await readKeyedAccounts(github, layout.policy)));
    return examineKeys(layout.policy, keyed);
  });
  findings.push(...keys);
  for (const branch of gated) findings.push(...(await about("required", () => examineBranch(exam, branch, keyed))));
  if (!valid) return findings;
  return [
    ...findings,
    ...(await about("required", () => examineUngated(exam, layout))),
    ...(await about("required", () => examinePolicyBranch(exam, layout))),
    ...(await about("owners", () => examineOwners(github, valid, gated))),
    ...(await about("bots", () => examineBots(github, layout, `${app.slug}[bot]`))),
  ];
}

/** A request that fails spoils one topic, and is never taken for a clean result. */
async function about(topic: Topic, examine: () => Promise<Finding | Finding[]>): Promise<TopicFinding[]> {
  try {
    return [await examine()].flat().map((finding) => ({ topic, ...finding }));
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    if (lacksRulesets(error)) return [{ topic, status: "problem", message: NO_RULESETS, fix: GET_RULESETS }];
    const fix =
      error.status === 403 ? "Check the App's permissions, and that your plan has rulesets." : "Run this again.";
    return [{ topic, status: "problem", message: `This could not be read. ${error.message}.`, fix }];
  }
}

/** A token that GitHub turns down leaves what the App can see. */
async function readGuard(app: RepositoryConnection, admin: RepositoryConnection | null, id: number): Promise<Guard> {
  const ruleset = (admin && (await unless([401, 403, 404], readRuleset(admin, id)))) ?? (await readRuleset(app, id));
  return guardOf(ruleset);
}
