import { GitHubError } from "../core/errors.ts";
import { readInstallationOn } from "../github/app.ts";
import type { Settings } from "../server/settings.ts";
import { examineRepository, examineSetup } from "./diagnose.ts";
import { WITH_ADMIN } from "./examine-branch.ts";
import { problem, type TopicFinding, unchecked, warning } from "./finding.ts";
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
import { tokenClient } from "./read-repository.ts";
import { describeRefusal } from "./refusal.ts";
import { type SignedIn, signIn } from "./sign-in.ts";
import { SurveyConnection } from "./survey-connection.ts";

export interface Examined {
  repository: string;
  /** One that `failed` could not be read. */
  status: "ok" | "problem" | "skipped" | "failed";
  reason?: string;
  findings: TopicFinding[];
}

/** `findings` are about the App, and hold for every repository. */
export interface Diagnosis {
  findings: TopicFinding[];
  repositories: Examined[];
}

/** As `diagnose`, for every repository of an organization or a user. */
export async function diagnoseOrganization(
  settings: Settings,
  owner: string,
  adminToken: string | undefined,
  { onWait, onProgress }: Watcher,
): Promise<Diagnosis> {
  const signedIn = await signIn(settings);
  const installation = await readInstallationOn(signedIn.asApp, owner);
  const findings = await examineSetup(signedIn, installation, owner);
  if (!installation || installation.suspended_at) return { findings, repositories: [] };

  const pacing = { pacing: settings.pacing, onWait };
  const app = await surveyAsApp(signedIn, installation.id, pacing);
  const person = adminToken ? surveyAsPerson(tokenClient(settings.baseUrl, adminToken), pacing) : null;
  const installed = await readInstalled(app, installation.id);
  const visible = await readVisible(person ?? app, owner).catch((error: unknown) => {
    if (!(error instanceof GitHubError)) throw error;
    const message = `The repositories that lack the App could not be listed. ${describeRefusal(error, owner)}`;
    findings.push({ topic: "installation", ...unchecked(message, "Check the token in GH_TOKEN, and run this again.") });
    return new Map<number, Visible>();
  });
  if (!person) {
    const message = "Private repositories that lack the App are hidden from it, and are not in the table.";
    findings.push({ topic: "installation", ...unchecked(message, WITH_ADMIN) });
  }

  const examine = async (one: Installed): Promise<Examined> => {
    const github = new SurveyConnection(app, one);
    const state = await readState(github, one);
    if ("idle" in state) return { repository: fullName(one), status: "skipped", reason: state.idle, findings: [] };
    const admin =
      person && visible.get(one.id)?.viewerPermission === "ADMIN" ? new SurveyConnection(person, one) : null;
    const found = await examineRepository(signedIn, { github, admin, target: owner }, state.defaultBranch);
    const status = found.some(({ status }) => status === "problem") ? "problem" : "ok";
    return { repository: fullName(one), status, findings: found };
  };
  const examined = await eachRepository(installed, examine, onProgress);
  const others = notInstalled(visible, installed).map((one) => examineUninstalled(one, signedIn));
  return { findings, repositories: [...examined.map((one) => ({ findings: [], ...one })), ...others].sort(byName) };
}

/** Leaving a repository out is a choice, unless something there counts on the App. */
function examineUninstalled({ nameWithOwner, defaultBranchRef, policyFile }: Visible, { app }: SignedIn): Examined {
  const row = { repository: nameWithOwner, reason: NOT_INSTALLED };
  const install = `Add the repository at ${app.html_url}/installations/new`;
  if (defaultBranchRef?.apps?.includes(app.id)) {
    const message =
      "The default branch requires the check, and the App is not installed, so no pull request can merge.";
    return { ...row, status: "problem", findings: [{ topic: "installation", ...problem(message, install) }] };
  }
  const idle = warning("There is a policy file, and the App is not installed.", install);
  return { ...row, status: "skipped", findings: policyFile ? [{ topic: "installation", ...idle }] : [] };
}
