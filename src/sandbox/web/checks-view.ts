import { type Html, html } from "../../core/html.ts";
import type { CheckRunRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";
import { button } from "./form-controls.ts";
import { badge } from "./page.ts";
import { renderMarkdown } from "./render-markdown.ts";

/** The runs with their buttons, which post to `PAGE/runs/ID`. */
export function checksView(repo: Repository, runs: CheckRunRecord[], page: string): Html {
  const views = runs.map((run) => checkView(repo, run, `${page}/runs/${run.id}`));
  return html`<h2>Checks</h2>${runs.length > 0 ? views : html`<p>None on this commit yet.</p>`}`;
}

function checkView(repo: Repository, run: CheckRunRecord, action: string): Html {
  const { title, summary, text } = run.output;
  const buttons = run.actions.map(({ label, identifier }) => button(action, label, identifier));
  return html`<article class="box check">
<header>${badge(run.conclusion ?? run.status)} <a href="/${repo.fullName}/runs/${run.id}"><b>${run.name}</b></a>
${title} <small>by ${run.app.slug}, on ${run.sha.slice(0, 7)}</small></header>
${[summary, text].map((part) => part && html`<div class="markdown">${renderMarkdown(part)}</div>`)}
${run.status === "completed" && html`<footer>${buttons}${button(action, "Re-run")}</footer>`}</article>`;
}
