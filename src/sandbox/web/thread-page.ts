import { type Html, html } from "../../core/html.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { pullFiles } from "../model/pull-range.ts";
import { threadState } from "../model/threads.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply } from "../rest/call.ts";
import { mergeBlocker } from "../rules/merge-rules.ts";
import { type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { changesView } from "./changes-view.ts";
import { checksView } from "./checks-view.ts";
import { conversationView } from "./conversation-view.ts";
import { button, userPicker } from "./form-controls.ts";
import { badge, page } from "./page.ts";

export async function threadPage(call: Call): Promise<Reply> {
  const { world, repo, issue } = call;
  const pull = isPull(issue) ? { ...issue } : undefined;
  return page(
    issue.title,
    html`<section id="heading" data-live>
<h1>${issue.title} <small>#${issue.number}</small></h1>
<p>${badge(threadState(issue))} by <b>${issue.author.login}</b>
${pull && html`from <code>${pull.head.ref}</code> at <code>${pull.head.sha.slice(0, 7)}</code> into <code>${pull.base.ref}</code>`}</p>
</section>
${pull && html`<section id="changes" data-live>${await changesView(repo, await pullFiles(repo, pull))}</section>`}
${pull && html`<section id="checks" data-live>${checksView(repo, checkRunsOf(world, repo, pull.head.sha, { latest: true }), threadPath(repo, pull))}</section>`}
<section id="conversation" data-live>${conversationView(world, issue)}</section>
${commentForm(repo, issue, call.query("as"))}
${pull && html`<section id="merge" data-live>${pull.state === "open" && mergeView(world, repo, pull)}</section>`}`,
  );
}

function commentForm(repo: Repository, issue: IssueRecord, picked: string | undefined): Html {
  return html`<form id="act" method="post" action="${threadPath(repo, issue)}/comments">
<textarea name="body" rows="4" aria-label="Comment" placeholder="Write a comment" required></textarea>
<div class="row">${userPicker(repo, picked)} <button>Comment</button></div>
</form>`;
}

function mergeView(world: World, repo: Repository, pull: PullRecord): Html {
  const path = threadPath(repo, pull);
  const blocker = mergeBlocker(world, repo, pull);
  const methods = Object.entries(repo.record.allows).filter(([, allowed]) => allowed);
  return html`<h2>Merge</h2>
<p>${blocker ? `${blocker} Only someone who may bypass the rules can merge past it.` : "No required check is in the way."}</p>
<input form="act" type="hidden" name="sha" value="${pull.head.sha}">
<div class="row">
<select form="act" name="method" aria-label="Merge method">${methods.map(([method]) => html`<option>${method}</option>`)}</select>
${button(`${path}/merge`, "Merge pull request")}${button(`${path}/update-branch`, "Update branch")}
${button(`${path}/agent/byte`, "Have the agent push one more byte")}
</div>`;
}
