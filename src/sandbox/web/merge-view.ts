import { type Html, html } from "../../core/html.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply } from "../rest/call.ts";
import type { Bypasser } from "../rules/branch-rules.ts";
import { directMergeBlocker, mergeBlocker } from "../rules/merge-rules.ts";
import { type MergeState, mergeState } from "../rules/merge-state.ts";
import type { MergeMethod, PullRecord } from "../store/records.ts";
import { buttonForm, form, hidden } from "./form-controls.ts";
import { page } from "./page.ts";

const UNMERGEABLE: Partial<Record<MergeState, string>> = {
  draft: "It is still a draft.",
  dirty: "It conflicts with its base branch.",
};

export async function ruleInTheWay(
  { world, repo }: Call,
  pull: PullRecord,
  method: MergeMethod,
  bypasser?: Bypasser,
): Promise<string | undefined> {
  return mergeBlocker(world, repo, pull, bypasser) ?? (await directMergeBlocker(world, repo, pull, method, bypasser));
}

export async function mergeView(call: Call, pull: PullRecord): Promise<Html> {
  const path = threadPath(call.repo, pull);
  const methods = (["merge", "squash", "rebase"] as const).filter((method) => call.repo.record.allows[method]);
  const blockers = await Promise.all(methods.map((method) => ruleInTheWay(call, pull, method)));
  const blocker =
    UNMERGEABLE[await mergeState(call.world, call.repo, pull)] ?? (blockers.every(Boolean) && blockers[0]);
  const merge = html`${hidden("sha", pull.head.sha)}<div class="row">
<button class="${!blocker && "primary"}">Merge pull request</button>
<select name="method" aria-label="Merge method">${methods.map((method) => html`<option>${method}</option>`)}</select></div>`;
  return html`<p>${blocker ? html`<span class="badge failure">blocked</span> ${blocker}` : html`<span class="badge success">ready</span> No rule is in the way.`}</p>
${form(call, `${path}/merge`, merge)}
${buttonForm(call, `${path}/update-branch`, "Update branch")}`;
}

/** The answer holds for the head and the method that were asked about. */
export function bypassQuestion(call: Call, blocker: string, merge: { method: MergeMethod; sha: string }): Reply {
  const path = threadPath(call.repo, call.pull);
  const answers = html`${hidden("sha", merge.sha)}${hidden("method", merge.method)}<div class="row">
<button class="danger" name="bypass" value="yes">Bypass the rules and merge</button>
<a class="back button" href="${path}?as=${encodeURIComponent(call.actor.login)}">Cancel</a></div>`;
  const question = html`<h1>Bypass the rules?</h1><div class="notice question" role="alert"><p>${blocker}</p>
<p><b>${call.actor.login}</b> may bypass the rules. Merge <code>${merge.sha.slice(0, 7)}</code> all the same?</p>
${form(call, `${path}/merge`, answers)}</div>`;
  return page("Bypass the rules?", question, 409);
}
