import { type Html, html } from "../../core/html.ts";
import type { Call, Reply } from "../rest/call.ts";
import type { Repository } from "../world.ts";
import { userPicker } from "./form-controls.ts";

/** A page of one repository, on which someone can act. */
export function repositoryPage(call: Call, title: string, content: Html, repo: Repository = call.repo): Reply {
  return page(title, content, 200, {
    link: html`<a href="/${repo.fullName}">${repo.fullName}</a>`,
    picker: userPicker(call, repo),
  });
}

export function page(title: string, content: Html, status = 200, bar?: { link: Html; picker: Html }): Reply {
  const document = html`<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title} · Countersign sandbox</title>
<link rel="stylesheet" href="/sandbox.css">
<script type="module" src="/sandbox.js"></script>
</head>
<body>
<header class="bar"><div class="row">
<nav><a href="/"><b>Countersign sandbox</b></a> <a href="/repositories">Repositories</a> ${bar?.link}</nav>
${bar?.picker}</div>
<p id="offline" class="notice" role="status" hidden>The sandbox does not answer. Is <code>countersign sandbox</code> still running?</p>
</header>
<main>${content}</main>
</body>
</html>
`;
  return { status, raw: document.markup, headers: { "content-type": "text/html; charset=utf-8" } };
}

/** What there is to read, with what there is to do beside it, or below it on a narrow screen. */
export function columns(content: Html, beside: Html): Html {
  return html`<div class="columns"><div>${content}</div><aside aria-label="What you can do">${beside}</aside></div>`;
}

export function badge(state: string): Html {
  return html`<span class="badge ${state}">${state.replaceAll("_", " ")}</span>`;
}

export function list(rows: Html[]): Html {
  if (rows.length === 0) return html`<p class="quiet">None yet.</p>`;
  return html`<ul class="box list">${rows.map((row) => html`<li>${row}</li>`)}</ul>`;
}

export function commitLink(repo: Repository, sha: string): Html {
  return html`<a href="/${repo.fullName}/commit/${sha}"><code>${sha.slice(0, 7)}</code></a>`;
}
