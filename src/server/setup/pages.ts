import { type Html, html } from "../../core/html.ts";
import type { SiteSettings } from "../settings.ts";
import type { Manifest } from "./app-manifest.ts";

/** `form` holds the earlier answers, if they had a `problem`. */
export function questionsPage(
  { token, site, organization }: { token: string; site: SiteSettings; organization?: string },
  form: URLSearchParams,
  problem?: string,
): string {
  const webhook = site.webhookProxyUrl
    ? html`<p>Webhooks will come through <code>${site.webhookProxyUrl}</code>, from WEBHOOK_PROXY_URL.</p>`
    : html`<label for="webhookUrl">Public webhook URL</label>
      <input id="webhookUrl" name="webhookUrl" type="url" required value="${form.get("webhookUrl")}"
        placeholder="https://countersign.example.com${site.webhookPath}">
      <small>Where GitHub can reach this server. If it cannot, start a channel on
        <a href="https://smee.io/" target="_blank">smee.io</a> and paste its address. Anyone who has that address can
        read the webhooks, so keep smee for trials.</small>`;
  return page(
    "Create your Countersign App",
    html`${problem ? html`<p role="alert">${problem}</p>` : ""}
    <form method="post" action="/?token=${token}">
      <label for="organization">Organization</label>
      <input id="organization" name="organization" value="${form.get("organization") ?? organization}" placeholder="acme">
      <small>The App is private, so only its owner can install it. Leave this empty for your own account.</small>
      ${webhook}
      <button>Next</button>
    </form>`,
  );
}

export function confirmPage(githubUrl: string, manifest: Manifest, webhookUrl: string): string {
  const permissions = Object.entries(manifest.default_permissions).map(
    ([name, access]) => html`<li><code>${name}</code>: ${access}</li>`,
  );
  return page(
    "Check what the App asks for",
    html`<ul>${permissions}</ul>
    <p>GitHub will send webhooks to <code>${webhookUrl}</code>.</p>
    <p>On the next page, give the App a name that nobody else has taken. GitHub then sends you back here.</p>
    <form method="post" action="${githubUrl}">
      <input type="hidden" name="manifest" value="${JSON.stringify(manifest)}">
      <button>Continue to GitHub</button>
    </form>`,
  );
}

export function donePage(appId: number, envFile: string, installUrl: string): string {
  return page(
    "The App exists",
    html`<p>Its credentials are in <code>${envFile}</code>, and the server is starting. Two steps are left:</p>
    <ol>
      <li><a href="${installUrl}">Install the App</a> on your repositories.</li>
      <li>Add a ruleset that requires the <code>countersign</code> check from this App, whose id is
        <code>${appId}</code>. Until then nothing is blocked. <code>docs/install.md</code> has the steps.</li>
    </ol>`,
  );
}

export function problemPage(problem: string): string {
  return page("Setup cannot go on", html`<p role="alert">${problem}</p>`);
}

function page(title: string, body: Html): string {
  return html`<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${title}</title>
<style>
  :root { color-scheme: light dark; }
  body { font: 16px/1.5 system-ui, sans-serif; max-width: 38rem; margin: 3rem auto; padding: 0 1rem; }
  label { display: block; margin-top: 1.5rem; font-weight: 600; }
  input { box-sizing: border-box; width: 100%; padding: 0.5rem; font: inherit; }
  button { display: block; margin-top: 1.5rem; padding: 0.5rem 1.25rem; font: inherit; }
  code { overflow-wrap: anywhere; }
  [role="alert"] { border-left: 4px solid #cf222e; padding-left: 1rem; }
</style>
<h1>${title}</h1>
${body}
</html>`.markup;
}
