import type { Manifest } from "./app-manifest.ts";

export interface Questions {
  token: string;
  organization: string;
  webhookUrl: string;
  webhookPath: string;
  webhookProxyUrl?: string;
  problem?: string;
}

export function questionsPage(questions: Questions): string {
  const webhook = questions.webhookProxyUrl
    ? `<p>Webhooks will come through <code>${escapeHtml(questions.webhookProxyUrl)}</code>, from WEBHOOK_PROXY_URL.</p>`
    : `<label for="webhookUrl">Public webhook URL</label>
      <input id="webhookUrl" name="webhookUrl" type="url" required value="${escapeHtml(questions.webhookUrl)}"
        placeholder="https://countersign.example.com${escapeHtml(questions.webhookPath)}">
      <small>Where GitHub can reach this server. If it cannot, start a channel on
        <a href="https://smee.io/" target="_blank">smee.io</a> and paste its address. Anyone who has that address can
        read the webhooks, so keep smee for trials.</small>`;
  return page(
    "Create your Countersign App",
    `${questions.problem ? `<p role="alert">${escapeHtml(questions.problem)}</p>` : ""}
    <form method="post" action="/?token=${questions.token}">
      <label for="organization">Organization</label>
      <input id="organization" name="organization" value="${escapeHtml(questions.organization)}" placeholder="acme">
      <small>The App is private, so only its owner can install it. Leave this empty for your own account.</small>
      ${webhook}
      <button>Next</button>
    </form>`,
  );
}

export function confirmPage(githubUrl: string, manifest: Manifest, webhookUrl: string): string {
  const permissions = Object.entries(manifest.default_permissions).map(
    ([name, access]) => `<li><code>${escapeHtml(name)}</code>: ${escapeHtml(access)}</li>`,
  );
  return page(
    "Check what the App asks for",
    `<ul>${permissions.join("")}</ul>
    <p>GitHub will send webhooks to <code>${escapeHtml(webhookUrl)}</code>.</p>
    <p>On the next page, give the App a name that nobody else has taken. GitHub then sends you back here.</p>
    <form method="post" action="${escapeHtml(githubUrl)}">
      <input type="hidden" name="manifest" value="${escapeHtml(JSON.stringify(manifest))}">
      <button>Continue to GitHub</button>
    </form>`,
  );
}

export function donePage(appId: number, envFile: string, installUrl: string): string {
  return page(
    "The App exists",
    `<p>Its credentials are in <code>${escapeHtml(envFile)}</code>, and the server is starting. Two steps are left:</p>
    <ol>
      <li><a href="${escapeHtml(installUrl)}">Install the App</a> on your repositories.</li>
      <li>Add a ruleset that requires the <code>countersign</code> check from this App, whose id is
        <code>${appId}</code>. Until then nothing is blocked. <code>docs/install.md</code> has the steps.</li>
    </ol>`,
  );
}

export function problemPage(problem: string): string {
  return page("Setup cannot go on", `<p role="alert">${escapeHtml(problem)}</p>`);
}

function page(title: string, body: string): string {
  return `<!doctype html>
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
</html>`;
}

function escapeHtml(text: string): string {
  return text.replace(/[&<>"']/g, (character) => `&#${character.charCodeAt(0)};`);
}
