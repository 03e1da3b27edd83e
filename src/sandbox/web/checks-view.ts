import { type Html, html } from "../../core/html.ts";
import { APP, APP_BOT } from "../accounts.ts";
import type { Call } from "../rest/call.ts";
import type { CheckRunRecord } from "../store/records.ts";
import { form } from "./form-controls.ts";
import { badge } from "./page.ts";
import { renderMarkdown } from "./render-markdown.ts";

/** The runs with their buttons, which post to `PAGE/runs/ID`. */
export function checksView(call: Call, runs: CheckRunRecord[], page: string): Html {
  const views = runs
    .toSorted((a, b) => Number(b.app.id === APP.id) - Number(a.app.id === APP.id))
    .map((run) => checkView(call, run, `${page}/runs/${run.id}`));
  return html`<section id="checks"><h2>Checks</h2>
${runs.length > 0 ? views : html`<p class="quiet">None on this commit yet.</p>`}</section>`;
}

function checkView(call: Call, run: CheckRunRecord, action: string): Html {
  const { title, summary, text } = run.output;
  const buttons = run.actions.map(
    ({ label, identifier, description }) =>
      html`<button class="primary" name="value" value="${identifier}" title="${description}">${label}</button>`,
  );
  const row = html`<div class="row">${buttons}<button name="value" value="">Re-run</button></div>`;
  return html`<article class="box check">
<header><div>${badge(run.conclusion ?? run.status)} <a href="/${call.repo.fullName}/runs/${run.id}"><b>${run.name}</b></a>
${title} <small>by ${run.app.slug}, on ${run.sha.slice(0, 7)}</small></div>
${run.status === "completed" && form(call, action, row)}</header>
<div aria-live="polite">${run.app.id === APP.id && run.name === call.query("pressed") && replyView(call)}</div>
${[summary, text].map((part) => part && html`<div class="markdown">${renderMarkdown(part)}</div>`)}</article>`;
}

/** The query that has a page show, under the run's buttons, what the App is about to reply to this press. */
export function awaitReply({ world, actor }: Call, run: CheckRunRecord): Record<string, string> {
  return { pressed: run.name, by: actor.login, after: String(world.store.comments.all().at(-1)?.id ?? 0) };
}

// The App refuses a press in a comment, which can be screens away from the button, or on another page.
function replyView(call: Call): Html | undefined {
  const { store } = call.world;
  const reply = store.issues
    .of(call.repo.record.id)
    .flatMap(({ id }) => store.comments.of(id))
    .filter(({ id, author }) => id > Number(call.query("after")) && author.id === APP_BOT.id)
    .find(({ body }) => /^[@`]([\w[\]]+)`?, /m.exec(body)?.[1] === call.query("by"));
  if (!reply) return undefined;
  return html`<div class="notice question"><div class="markdown">${renderMarkdown(reply.body)}</div></div>`;
}
