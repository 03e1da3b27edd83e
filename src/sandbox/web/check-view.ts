import type { CheckRunRecord } from "../store/records.ts";
import type { Repository } from "../world.ts";
import { type Html, html } from "./html.ts";
import { badge } from "./page.ts";
import { renderMarkdown } from "./render-markdown.ts";

export function checkView(repo: Repository, run: CheckRunRecord, footer?: Html): Html {
  const { title, summary, text } = run.output;
  return html`<article class="box check">
<header>${badge(run.conclusion ?? run.status)} <a href="/${repo.fullName}/runs/${run.id}"><b>${run.name}</b></a>
${title} <small>by ${run.app.slug}, on ${run.sha.slice(0, 7)}</small></header>
${[summary, text].map((part) => part && html`<div class="markdown">${renderMarkdown(part)}</div>`)}
${footer && html`<footer>${footer}</footer>`}</article>`;
}
