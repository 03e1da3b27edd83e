import { Probot } from "probot";
import { GitHubError, UserError, unless } from "../core/errors.ts";
import { DEFAULT_POLICY } from "../core/policy/policy.ts";
import { lookup } from "../engine/lookups.ts";
import { readApp, readDeliveryAttempts, readInstallation, readWebhookConfig } from "../github/app.ts";
import { Connection, RepositoryConnection } from "../github/connection.ts";
import { GateOctokit } from "../github/gate-octokit.ts";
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
import type { Guard } from "./guards.ts";
import { readInstalledPolicy, tokenClient } from "./read-repository.ts";

/** Everything is read as the App, but for what GitHub shows only to admins, which takes `adminToken`. Nothing is written. */
export async function diagnose(settings: Settings, name: RepositoryName, adminToken?: string): Promise<TopicFinding[]> {
  const { appId, privateKey, baseUrl, webhookSecret: secret } = settings;
  const probot = new Probot({ appId, privateKey, baseUrl, secret, Octokit: GateOctokit, logLevel: "fatal" });
  const asApp = new Connection(await probot.auth());
  const app = await unless([401, 404], readApp(asApp));
  if (!app) {
    throw new UserError(
      `GitHub does not accept this private key for App ${appId}. Check APP_ID, the key and this computer's clock.`,
    );
  }
  const { default_permissions: permissions, default_events: events } = readAppFile();
  const installation = await readInstallation(asApp, name);
  const needed = grantable({ permissions, events }, installation);
  const findings = [
    ...(await about("app", async () => examineApp({ ...app, ...grantable(app, installation) }, needed))),
    ...(await about("installation", async () => examineInstallation(installation, app, needed))),
    ...(await about("webhook", async () => examineWebhook(await readWebhookConfig(asApp), settings))),
    ...(await about("deliveries", async () => examineDeliveries(await readDeliveryAttempts(asApp)))),
  ];
  if (!installation || installation.suspended_at) {
    const message = "The policy and the branches' rules are read through the installation.";
    return [...findings, { topic: "policy", status: "unchecked", message, fix: "Mend that, and run this again." }];
  }

  const octokit = await probot.auth(installation.id);
  const rest = await about("policy", async () => {
    const { defaultBranch, ...found } = await readRepositoryByName(new Connection(octokit), name);
    const repository = { ...found, installation: installation.id };
    const github = new RepositoryConnection(octokit, repository);
    const admin = adminToken ? new RepositoryConnection(tokenClient(baseUrl, adminToken), repository) : null;
    const exam = { github, admin, appId, guard: lookup((id: number) => readGuard(github, admin, id)).load };
    return examineRepository(exam, defaultBranch, `${app.slug}[bot]`);
  });
  return [...findings, ...rest];
}

async function examineRepository(exam: BranchExam, defaultBranch: string, ownLogin: string): Promise<TopicFinding[]> {
  const { github } = exam;
  const installed = await readInstalledPolicy(github, exam.appId);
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
    ...(await about("bots", () => examineBots(github, layout, ownLogin))),
  ];
}

/** A request that fails spoils one topic, and is never taken for a clean result. */
async function about(topic: Topic, examine: () => Promise<Finding | Finding[]>): Promise<TopicFinding[]> {
  try {
    return [await examine()].flat().map((finding) => ({ topic, ...finding }));
  } catch (error) {
    if (!(error instanceof GitHubError)) throw error;
    const fix =
      error.status === 403 ? "Check the App's permissions, and that your plan has rulesets." : "Run this again.";
    return [{ topic, status: "problem", message: `This could not be read. ${error.message}.`, fix }];
  }
}

/** A token that GitHub turns down leaves what the App can see. */
async function readGuard(app: RepositoryConnection, admin: RepositoryConnection | null, id: number): Promise<Guard> {
  const ruleset = (admin && (await unless([401, 403, 404], readRuleset(admin, id)))) ?? (await readRuleset(app, id));
  return { name: `the ruleset "${ruleset.name}"`, bypass: ruleset.bypass_actors };
}
