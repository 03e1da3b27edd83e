/**
 * `protect` for every repository of an organization or a user: a plan, and then its writes. Only the App can say where
 * it is installed and which policy it finds there, so those are read as the App. The rules are read and written as a person.
 */
import { isDeepStrictEqual } from "node:util";
import { isShared } from "../changes/find-policy.ts";
import { UserError } from "../core/errors.ts";
import { SHARED_REPOSITORY } from "../core/github-site.ts";
import { POLICY_PATH } from "../core/policy/policy.ts";
import { readInstallation, readInstallationOn } from "../github/app.ts";
import { Connection } from "../github/connection.ts";
import { writeRuleset } from "../github/protection.ts";
import type { Settings } from "../server/settings.ts";
import { examineSetup } from "./diagnose.ts";
import type { TopicFinding } from "./finding.ts";
import {
  byName,
  eachRepository,
  fullName,
  type Installed,
  NOT_INSTALLED,
  notInstalled,
  readInstalled,
  readState,
  readVisible,
  surveyAsApp,
  surveyAsPerson,
  type Visible,
  type Watcher,
} from "./organization.ts";
import { invalidPolicy, type Plan, planProtection } from "./plan-protection.ts";
import { readInstalledPolicy, tokenClient } from "./read-repository.ts";
import { signIn } from "./sign-in.ts";
import { type Survey, SurveyConnection } from "./survey-connection.ts";

export interface Outcome {
  repository: string;
  status: "protected" | "unchanged" | "skipped" | "failed";
  reason: string;
}

export interface Change extends Installed, Pick<Plan, "findBypass"> {
  status: "planned";
  repository: string;
  rulesets: object[];
}

export interface OrganizationPlan {
  /** What is wrong with the App, and would keep the check from coming until it is mended. */
  problems: TopicFinding[];
  /** The organization's own repository comes first, since the others' policy counts only once that is protected. */
  changes: Change[];
  /** Every other repository. */
  rest: Outcome[];
  /** Makes the changes, one at a time. */
  apply(onProgress: Watcher["onProgress"]): Promise<Outcome[]>;
}

interface Reading {
  appId: number;
  app: Survey;
  person: Survey;
  visible: Map<number, Visible>;
}

export async function planOrganization(
  settings: Settings,
  owner: string,
  token: string,
  { onWait, onProgress }: Watcher,
): Promise<OrganizationPlan> {
  const signedIn = await signIn(settings);
  const installation = await readInstallationOn(signedIn.asApp, owner);
  const problems = (await examineSetup(signedIn, installation, owner)).filter((one) => one.status === "problem");
  const unfit = problems.find(({ topic }) => topic === "installation");
  if (unfit || !installation) {
    const cause = unfit && "fix" in unfit ? `${unfit.message} ${unfit.fix}` : "";
    throw new UserError(`Nothing was created, since the check might never come. ${cause}`);
  }

  const pacing = { pacing: settings.pacing, onWait };
  const app = await surveyAsApp(signedIn, installation.id, pacing);
  const person = surveyAsPerson(tokenClient(settings.baseUrl, token), pacing);
  const reading = { appId: settings.appId, app, person, visible: await readVisible(person, owner) };
  const installed = await readInstalled(app, installation.id);

  const first = await eachRepository(installed.filter(isShared), (one) => planOne(reading, one), onProgress);
  const guarded = first.some(({ status }) => status === "planned");
  const others = installed.filter((one) => !isShared(one));
  const planned = await eachRepository(others, (one) => planOne(reading, one, guarded), onProgress);
  const all = [...first, ...planned.sort(byName)];
  const changes = all.filter((one) => one.status === "planned");
  const left = notInstalled(reading.visible, installed).map(
    ({ nameWithOwner }): Outcome => ({ repository: nameWithOwner, status: "skipped", reason: NOT_INSTALLED }),
  );

  const octokit = await signedIn.probot.auth();
  const { pace } = surveyAsPerson(octokit, pacing);
  const isInstalled = ({ owner, name }: Installed) =>
    pace.patiently(() => readInstallation(new Connection(octokit, {}, pace), { owner, repo: name }));
  const apply = async (change: Change): Promise<Outcome> => {
    const now = await isInstalled(change);
    if (!now || now.suspended_at) return { repository: change.repository, status: "skipped", reason: NOT_INSTALLED };
    return write(reading, change);
  };
  return {
    problems,
    changes,
    rest: [...all.filter((one) => one.status !== "planned"), ...left],
    apply: (onProgress) => {
      forget(reading);
      return eachRepository(changes, apply, onProgress, 1);
    },
  };
}

/** With `guarded`, the policy is the one that will count once the organization's repository is protected. */
async function planOne(reading: Reading, one: Installed, guarded = false): Promise<Change | Outcome> {
  const { appId, visible } = reading;
  const repository = fullName(one);
  const app = new SurveyConnection(reading.app, one);
  const state = await readState(app, one);
  if ("idle" in state) return { repository, status: "skipped", reason: state.idle };
  const role = visible.get(one.id)?.viewerPermission;
  if (!role) throw new UserError("Your token has no access to it.");

  const { parsed, origin, unguarded } = await readInstalledPolicy(app, appId, guarded);
  if (unguarded)
    throw new UserError(`The policy in ${unguarded} is not obeyed until that has the App and is protected.`);
  if ("problems" in parsed) {
    const where = origin === "organization" ? `${one.owner}/${SHARED_REPOSITORY}` : repository;
    throw invalidPolicy(parsed.problems.slice(0, 1), `${where}/${POLICY_PATH}`);
  }
  const layout = { policy: parsed.policy, ...state };
  const { rulesets, findBypass } = await planProtection(new SurveyConnection(reading.person, one), layout, appId);
  if (rulesets.length === 0)
    return unlessBypassed({ repository, status: "unchanged", reason: "It was protected already." }, findBypass);
  if (role !== "ADMIN") throw new UserError("Only an admin can protect it, and you are none here.");
  return { ...one, status: "planned", repository, rulesets, findBypass };
}

/** The answer and the rate limits can take an hour, so the plan is made again, and only what was shown is written. */
async function write(reading: Reading, shown: Change): Promise<Outcome> {
  const { repository } = shown;
  const now = await planOne(reading, shown);
  if (now.status !== "planned") return now;
  if (!now.rulesets.every((ruleset) => shown.rulesets.some((one) => isDeepStrictEqual(one, ruleset))))
    throw new UserError("Its policy or rules changed after the plan was shown. Run this again.");
  const github = new SurveyConnection(reading.person, shown);
  const ids: number[] = [];
  try {
    for (const ruleset of now.rulesets) ids.push(await writeRuleset(github, ruleset));
  } finally {
    if (isShared(shown)) forget(reading);
  }
  return unlessBypassed(
    { repository, status: "protected", reason: `Created ruleset ${ids.join(" and ")}.` },
    now.findBypass,
  );
}

async function unlessBypassed(outcome: Outcome, findBypass: Plan["findBypass"]): Promise<Outcome> {
  const flaw = await findBypass();
  if (!flaw) return outcome;
  const done = outcome.status === "protected" ? `${outcome.reason} ` : "";
  return { ...outcome, status: "failed", reason: `${done}${flaw.message} ${flaw.fix}` };
}

function forget({ app, person }: Reading): void {
  app.common.clear();
  person.common.clear();
}
