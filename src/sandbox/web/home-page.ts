import { type Html, html } from "../../core/html.ts";
import { APP } from "../accounts.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { openPullsOf, threadState } from "../model/threads.ts";
import { threadPath, webUrl } from "../payloads/urls.ts";
import type { Call, Reply } from "../rest/call.ts";
import { REQUIRED_CHECK } from "../rules/stock-rulesets.ts";
import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { endingOf } from "./conversation-view.ts";
import { badge, columns, commitLink, list, page, repositoryPage } from "./page.ts";
import { proposeView } from "./play-views.ts";
import { runsView } from "./run-views.ts";

export function homePage(call: Call, repo: Repository): Reply {
  const { world } = call;
  const { defaultBranch, installed } = repo.record;
  const threads = world.store.issues.of(repo.record.id).reverse();
  const rows = (some: IssueRecord[]): Html => list(some.map((thread) => threadRow(world, repo, thread)));
  const tip = repo.git.branch(defaultBranch);
  const content = html`<section id="threads"><h2>Pull requests</h2>${rows(threads.filter(isPull))}
<h2>Issues</h2>${rows(threads.filter((thread) => !isPull(thread)))}${runsView(world, repo)}</section>`;
  const terminal = html`<h2>From a terminal</h2>
<p>A user's token is its login. The API is at <code>${world.api}</code>.</p>
<pre>git clone ${webUrl(world, repo, ".git").replace("//", "//maintainer:x@")}</pre>`;
  const beside = html`${tip && proposeView(call, repo)}<section><h2>Try an objective</h2>
<p>An issue that you accept as the agent's task says what it may change.</p>
<div class="row"><a class="button" href="/${repo.fullName}/issues/new">New issue</a></div></section>`;
  return repositoryPage(
    call,
    repo.fullName,
    html`<h1>${repo.fullName}</h1>
<p>A repository on a local stand-in for GitHub.
${tip ? html`<code>${defaultBranch}</code> is at ${commitLink(repo, tip)}.` : html`<b>It is empty:</b> push a commit to <code>${defaultBranch}</code> to give the agent something to change.`}
${!installed && html`<b>The App is not installed here,</b> so no check will come.`}</p>
${columns(content, beside)}${terminal}`,
    repo,
  );
}

export function repositoriesPage({ world }: Call): Reply {
  const rows = [...world.repositories.values()]
    .sort((a, b) => a.fullName.localeCompare(b.fullName, "en", { numeric: true }))
    .map((repo) => {
      const open = openPullsOf(world, repo).length;
      const notes = [
        !repo.git.branch(repo.record.defaultBranch) && "empty",
        !repo.record.installed && "without the App",
        open > 0 && `${open} open pull ${open === 1 ? "request" : "requests"}`,
      ];
      return html`<a href="/${repo.fullName}">${repo.fullName}</a> <small>${notes.filter(Boolean).join(", ")}</small>`;
    });
  return page("Repositories", html`<h1>Repositories</h1>${list(rows)}`);
}

function threadRow(world: World, repo: Repository, thread: IssueRecord): Html {
  const [run] =
    isPull(thread) && thread.state === "open"
      ? checkRunsOf(world, repo, thread.head.sha, { name: REQUIRED_CHECK, appId: APP.id })
      : [];
  return html`${badge(threadState(thread))} <a href="${threadPath(repo, thread)}">${thread.title}</a>
<small>#${thread.number}, opened by ${thread.author.login}. ${endingOf(world, thread)}</small> ${run && badge(run.conclusion ?? run.status)}`;
}
