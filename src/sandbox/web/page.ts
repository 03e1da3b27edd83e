import { type Html, html } from "../../core/html.ts";
import type { Reply } from "../rest/call.ts";

export function page(title: string, content: Html, status = 200): Reply {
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
<nav><a href="/"><b>Countersign sandbox</b></a> <span class="quiet">A local stand-in for GitHub</span></nav>
<main>${content}</main>
</body>
</html>
`;
  return { status, raw: document.markup, headers: { "content-type": "text/html; charset=utf-8" } };
}

export function badge(state: string): Html {
  return html`<span class="badge ${state}">${state}</span>`;
}
