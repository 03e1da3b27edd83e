import { type Html, html } from "../../core/html.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { pullFiles } from "../model/pull-range.ts";
import { findIssue, numbersClosedBy, threadState } from "../model/threads.ts";
import { threadPath } from "../payloads/urls.ts";
import type { Call, Reply } from "../rest/call.ts";
import { type IssueRecord, isPull, type PullRecord } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { changesView } from "./changes-view.ts";
import { checksView } from "./checks-view.ts";
import { conversationView, endingOf } from "./conversation-view.ts";
import { form, issueFields } from "./form-controls.ts";
import { mergeView } from "./merge-view.ts";
import { badge, columns, commitLink, repositoryPage } from "./page.ts";
import { claimView, pushView } from "./play-views.ts";

export async function threadPage(call: Call): Promise<Reply> {
  const { world, repo } = call;
  const issue = { ...call.issue };
  const path = threadPath(repo, issue);
  const checks = isPull(issue) && checksView(call, checkRunsOf(world, repo, issue.head.sha, { latest: true }), path);
  const changes = isPull(issue) && (await changesView(repo, await pullFiles(repo, issue)));
  const comment = html`<div class="field"><label for="new-comment">Comment</label>
<textarea id="new-comment" name="body" rows="4" placeholder="Write a comment, or a command such as /countersign help" required></textarea></div>
<div class="row"><button class="primary">Comment</button></div>`;
  const content = html`${checks}${changes}${conversationView(world, repo, issue)}
<section id="comment">${form(call, `${path}/comments`, comment)}</section>`;
  const play = issue.state === "open" && (isPull(issue) ? pushView(call, issue) : await claimView(call, issue));
  const state = await stateView(call, issue);
  return repositoryPage(
    call,
    issue.title,
    html`${headingView(call, issue)}${columns(content, isPull(issue) ? html`${state}${play}` : html`${play}${state}`)}`,
  );
}

export function newIssuePage(call: Call): Reply {
  const { repo } = call;
  const fields = html`${issueFields()}<div class="row"><button class="primary">Open issue</button></div>`;
  const hint = html`<section><h2>To make it an objective</h2>
<p>Name the files that the agent may change:</p>
<pre>Shorten sessions in src/auth/session.js.</pre>
<p>To ask for proof, add “Tests must pass”. You can then play CI on the pull request.</p></section>`;
  const content = html`<h1>New issue</h1>${columns(form(call, `/${repo.fullName}/issues`, fields), hint)}`;
  return repositoryPage(call, "New issue", content);
}

function headingView(call: Call, issue: IssueRecord): Html {
  const { world, repo } = call;
  const edit = html`${issueFields(issue)}
<div class="row"><button class="primary">Save</button><button type="reset">Cancel</button></div>`;
  const parts = Object.entries({
    ...(isPull(issue) && { checks: "Checks", changes: "Changes" }),
    conversation: "Conversation",
    comment: "Write a comment",
    ...(isPull(issue) && { merge: "Merge" }),
    ...(issue.state === "open" && { agent: "Agent" }),
  });
  return html`<section id="heading">
<h1>${issue.title} <small>#${issue.number}</small></h1>
<p>${badge(threadState(issue))} ${endingOf(world, issue)} Opened by <b>${issue.author.login}</b>${isPull(issue) ? branchesOf(world, repo, issue) : "."}</p>
<details id="edit"><summary>Edit the title and description</summary>${form(call, `${threadPath(repo, issue)}/edit`, edit)}</details>
<nav class="row" aria-label="On this page">${parts.map(([id, name]) => html`<a href="#${id}">${name}</a>`)}</nav></section>`;
}

function branchesOf(world: World, repo: Repository, pull: PullRecord): Html {
  const links = numbersClosedBy(pull)
    .map((number) => findIssue(world, repo, number))
    .map((issue) => issue && html` For <a href="${threadPath(repo, issue)}">#${issue.number} ${issue.title}</a>.`);
  return html`, from <code>${pull.head.ref}</code> at ${commitLink(repo, pull.head.sha)} into <code>${pull.base.ref}</code>.${links}`;
}

async function stateView(call: Call, issue: IssueRecord): Promise<Html> {
  const { repo } = call;
  const kind = isPull(issue) ? "pull request" : "issue";
  const [verb, state] = issue.state === "open" ? ["Close", "closed"] : ["Reopen", "open"];
  const button = html`<div class="row"><button name="state" value="${state}">${verb} ${kind}</button></div>`;
  const merge = isPull(issue) && issue.merge;
  return html`<section id="${isPull(issue) ? "merge" : "state"}"><h2>${isPull(issue) ? "Merge" : "State"}</h2>
${issue.state === "closed" ? html`<p>${endingOf(call.world, issue)}</p>` : isPull(issue) && (await mergeView(call, issue))}
${merge ? html`<p>It landed on <code>${merge.branch}</code> as ${commitLink(repo, merge.sha)}.</p>` : form(call, `${threadPath(repo, issue)}/state`, button)}</section>`;
}
