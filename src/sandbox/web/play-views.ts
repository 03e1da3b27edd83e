import { type Html, html } from "../../core/html.ts";
import { AGENT } from "../accounts.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call } from "../rest/call.ts";
import type { IssueRecord, PullRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";
import { buttonForm, form, textField } from "./form-controls.ts";
import { fileNamedIn } from "./play-agent.ts";

// These forms play the agent and CI, whoever is picked to act.

const ANY_FILE = "src/greeting.js";
const CRITICAL_FILE = ".github/workflows/deploy.yml";

function fileForm(call: Call, action: string, path: string, label: string): Html {
  const button = html`<div class="row"><button>${label}</button></div>`;
  return form(call, action, html`${textField("File to change", "path", path)}${button}`);
}

export function proposeView(call: Call, repo: Repository): Html {
  return html`<section id="agent"><h2>Try an approval</h2>
<ol><li>Have the agent open a pull request.</li><li>Press <b>Approve</b> on its check.</li>
<li>Have it push one more byte, and see the check turn red.</li></ol>
${fileForm(call, `/${repo.fullName}/agent/pulls`, ANY_FILE, "Have the agent open a pull request")}</section>`;
}

export async function claimView(call: Call, issue: IssueRecord): Promise<Html> {
  const path = (await fileNamedIn(call.world, call.repo, issue)) ?? ANY_FILE;
  return html`<section id="agent"><h2>Give it to the agent</h2>
<ol><li>Comment <code>/objective</code> for a draft.</li><li>Comment the draft's <code>/accept</code> line.</li>
<li>Have the agent claim the issue. It opens a pull request that says <code>Closes #${issue.number}</code>.</li></ol>
${fileForm(call, `${threadPath(call.repo, issue)}/agent/claim`, path, "Have the agent claim this issue")}</section>`;
}

export function pushView(call: Call, pull: PullRecord): Html {
  const path = threadPath(call.repo, pull);
  const report = html`${textField("Check name", "check", "test")}<div class="row">
<button name="conclusion" value="success">Have it pass</button>
<button name="conclusion" value="failure">Have it fail</button></div>`;
  return html`<section id="agent"><h2>Play the agent <small>${AGENT.login}</small></h2>
${buttonForm(call, `${path}/agent/byte`, "Have the agent push one more byte")}
${fileForm(call, `${path}/agent/file`, CRITICAL_FILE, "Have the agent change this file too")}
${buttonForm(call, `${path}/agent/undo`, "Have the agent drop its last commit")}</section>
<section id="ci"><h2>Play CI <small>for an obligation</small></h2>${form(call, `${path}/ci`, report)}</section>`;
}
