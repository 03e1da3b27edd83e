import { type Html, html } from "../../core/html.ts";
import { APP } from "../accounts.ts";
import { checkRunsOf } from "../model/check-runs.ts";
import { threadState } from "../model/threads.ts";
import { threadPath, webUrl } from "../payloads/urls.ts";
import type { Reply } from "../rest/call.ts";
import { REQUIRED_CHECK } from "../rules/stock-rulesets.ts";
import { type IssueRecord, isPull } from "../store/records.ts";
import type { Repository, World } from "../world.ts";
import { badge, page } from "./page.ts";
import { runsView } from "./run-views.ts";

export function homePage(world: World, repo: Repository): Reply {
  const threads = world.store.issues.of(repo.record.id).reverse();
  const [pulls, issues] = [threads.filter(isPull), threads.filter((thread) => !isPull(thread))];
  const tip = repo.git.branch(repo.record.defaultBranch);
  const row = (thread: IssueRecord): Html => {
    const [run] = isPull(thread)
      ? checkRunsOf(world, repo, thread.head.sha, { name: REQUIRED_CHECK, appId: APP.id })
      : [];
    return html`<p>${badge(threadState(thread))} <a href="${threadPath(repo, thread)}">${thread.title}</a>
<small>#${thread.number} by ${thread.author.login}</small> ${run && badge(run.conclusion ?? run.status)}</p>`;
  };
  return page(
    repo.fullName,
    html`<h1>${repo.fullName}</h1>
<p><code>${repo.record.defaultBranch}</code> is at <a href="/${repo.fullName}/commit/${tip}">${tip?.slice(0, 7)}</a></p>
<form class="row" method="post" action="/${repo.fullName}/agent/pulls">
<label>File to change <input name="path" value="src/greeting.js" required></label>
<button>Have the agent open a pull request</button>
</form>
<section id="threads" data-live>
<h2>Pull requests</h2>
${pulls.length > 0 ? pulls.map(row) : html`<p>None yet.</p>`}
${issues.length > 0 && html`<h2>Issues</h2>${issues.map(row)}`}
${runsView(world, repo)}
</section>
<h2>From a terminal</h2>
<p>A user's token is its login. The API is at <code>${world.api}</code>.</p>
<pre>git clone ${webUrl(world, repo, ".git").replace("//", "//maintainer:x@")}</pre>`,
  );
}
