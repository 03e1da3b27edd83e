import { USERS } from "../accounts.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { mergeBlocker } from "../model/merge-pull.ts";
import { roleOf } from "../model/permissions.ts";
import { pullFiles } from "../model/pull-range.ts";
import { threadState } from "../model/threads.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply } from "../rest/call.ts";
import { type CheckRunRecord, type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { changesView } from "./changes-view.ts";
import { checkView } from "./check-view.ts";
import { conversationView } from "./conversation-view.ts";
import { type Html, html } from "./html.ts";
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
${pull && html`<section id="checks" data-live>${checksView(world, repo, pull)}</section>`}
<section id="conversation" data-live>${conversationView(world, issue)}</section>
${commentForm(repo, issue, call.query("as") ?? "reviewer")}
${pull && html`<section id="merge" data-live>${pull.state === "open" && mergeView(world, repo, pull)}</section>`}`,
  );
}

// Every button submits this form, so that the one picker says who is acting.
function commentForm(repo: Repository, issue: IssueRecord, picked: string): Html {
  const users = USERS.map(
    (user) =>
      html`<option value="${user.login}"${user.login === picked && html` selected`}>${user.login} (${roleOf(repo, user)})</option>`,
  );
  return html`<form id="act" method="post" action="${threadPath(repo, issue)}/comments">
<textarea name="body" rows="4" aria-label="Comment" placeholder="Write a comment" required></textarea>
<div class="row"><label>Act as <select name="as">${users}</select></label> <button>Comment</button></div>
</form>`;
}

function button(action: string, label: string, value = ""): Html {
  return html`<button form="act" formnovalidate formaction="${action}" name="value" value="${value}">${label}</button> `;
}

function checksView(world: World, repo: Repository, pull: PullRecord): Html {
  const buttons = (run: CheckRunRecord): Html | undefined => {
    const action = `${threadPath(repo, pull)}/runs/${run.id}`;
    const own = run.actions.map(({ label, identifier }) => button(action, label, identifier));
    return run.status === "completed" ? html`${own}${button(action, "Re-run")}` : undefined;
  };
  const runs = checkRunsOf(world, repo, pull.head.sha, { latest: true }).map((run) =>
    checkView(repo, run, buttons(run)),
  );
  return html`<h2>Checks</h2>${runs.length > 0 ? runs : html`<p>None on this commit yet.</p>`}`;
}

function mergeView(world: World, repo: Repository, pull: PullRecord): Html {
  const path = threadPath(repo, pull);
  const blocker = mergeBlocker(world, repo, pull);
  const methods = Object.entries(repo.record.allows).filter(([, allowed]) => allowed);
  return html`<h2>Merge</h2>
<p>${blocker ? `${blocker} Only an admin can merge past it.` : "No required check is in the way."}</p>
<input form="act" type="hidden" name="sha" value="${pull.head.sha}">
<div class="row">
<select form="act" name="method" aria-label="Merge method">${methods.map(([method]) => html`<option>${method}</option>`)}</select>
${button(`${path}/merge`, "Merge pull request")}${button(`${path}/update-branch`, "Update branch")}
${button(`${path}/agent/byte`, "Have the agent push one more byte")}
</div>`;
}
