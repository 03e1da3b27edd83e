import { existsSync, mkdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { readSettings, readSiteSettings, withEnvFile } from "../../../src/server/settings.ts";
import { startSetup } from "../../../src/server/setup/start-setup.ts";
import { tempFolder } from "../../cli/temp-folder.ts";
import { mockGitHub, pem } from "./mock-github.ts";

const decode = (html = "") => html.replace(/&#(\d+);/g, (_, code) => String.fromCharCode(Number(code)));

async function start(env: Record<string, string> = {}, envFile = join(tempFolder(), ".env")) {
  const github = await mockGitHub();
  const setup = await startSetup({ site: readSiteSettings({ ...github.env, ...env }), organization: "acme", envFile });
  onTestFinished(setup.close);
  const { origin, searchParams } = new URL(setup.url);
  const answer = (organization: string, webhookUrl: string) =>
    fetch(setup.url, { method: "POST", body: new URLSearchParams({ organization, webhookUrl }) });
  const comeBack = (code: string, state = searchParams.get("token")) =>
    fetch(`${origin}/created?code=${code}&state=${state}`);
  return { github, setup, envFile, origin, answer, comeBack };
}

async function formOf(page: Response): Promise<{ action: string; manifest: string }> {
  const html = await page.text();
  return { action: decode(/action="(.*?)"/.exec(html)?.[1]), manifest: decode(/value="(.*?)"/.exec(html)?.[1]) };
}

async function submit(page: Response): Promise<Response> {
  const { action, manifest } = await formOf(page);
  return fetch(action, { method: "POST", body: new URLSearchParams({ manifest }) });
}

it("creates a private App, saves its credentials, links to its install page and closes", async () => {
  const { github, setup, envFile, answer } = await start();
  expect(await (await fetch(setup.url)).text()).toContain('value="acme"');

  const last = await submit(await answer("acme", "https://gate.example.com"));
  expect(await last.text()).toContain(`href="${github.origin}/apps/gate/installations/new"`);
  expect(github.registered).toMatchObject([
    {
      path: "/organizations/acme/settings/apps/new",
      manifest: {
        public: false,
        hook_attributes: { url: "https://gate.example.com/api/github/webhooks" },
        default_permissions: { checks: "write", contents: "read" },
      },
    },
  ]);

  await setup.done;
  const settings = readSettings(withEnvFile(envFile, {}));
  expect(settings).toMatchObject({ appId: 77, privateKey: pem, webhookSecret: "abc123", webhookProxyUrl: undefined });
  expect(statSync(envFile).mode & 0o777).toBe(0o600);
  await expect(fetch(setup.url)).rejects.toThrow();
});

it("keeps a pasted smee channel as WEBHOOK_PROXY_URL", async () => {
  const { github, setup, answer } = await start();
  await submit(await answer("", "https://smee.io/abc"));
  expect(github.registered[0]?.path).toBe("/settings/apps/new");
  expect((await setup.done).variables.WEBHOOK_PROXY_URL).toBe("https://smee.io/abc");
});

it("does not ask for a webhook URL when WEBHOOK_PROXY_URL is set", async () => {
  const { setup, answer } = await start({ WEBHOOK_PROXY_URL: "https://relay.example/abc" });
  expect(await (await fetch(setup.url)).text()).not.toContain('name="webhookUrl"');
  const { manifest } = await formOf(await answer("", ""));
  expect(JSON.parse(manifest).hook_attributes.url).toBe("https://relay.example/abc");
});

it("points the form at an enterprise's own pages on GHE.com", async () => {
  const { answer } = await start({ GHE_HOST: "acme.ghe.com" });
  const { action } = await formOf(await answer("acme", "https://gate.example.com"));
  expect(action).toMatch(/^https:\/\/acme\.ghe\.com\/organizations\/acme\/settings\/apps\/new\?/);
});

it("points the form at github.com when GHE_HOST is not set", async () => {
  const { answer } = await start({ GHE_HOST: "" });
  const { action } = await formOf(await answer("", "https://gate.example.com"));
  expect(action).toMatch(/^https:\/\/github\.com\/settings\/apps\/new\?state=\w{48}$/);
});

it("stays on loopback, and does nothing without the token", async () => {
  const { origin, envFile, answer, comeBack } = await start({ HOST: "0.0.0.0" });
  expect(origin).toMatch(/^http:\/\/127\.0\.0\.1:/);
  await answer("", "https://gate.example.com");
  for (const response of [
    await fetch(origin),
    await fetch(`${origin}/?token=${"0".repeat(48)}`, { method: "POST" }),
    await fetch(`${origin}/probot/import`, { method: "POST" }),
    await comeBack("good", "é".repeat(48)),
  ]) {
    expect(response.status).toBe(403);
  }
  expect(existsSync(envFile)).toBe(false);
});

it.each([
  ['"><b>', "https://gate.example.com", "organization's name"],
  ["", "gate.example.com", "in full"],
  ["", "http://localhost:3000", "loopback"],
  ["", "https://smee.io/new", "not a channel yet"],
])("asks again after %j and %j", async (organization, webhookUrl, problem) => {
  const response = await (await start()).answer(organization, webhookUrl);
  const html = await response.text();
  expect(response.status).toBe(400);
  expect(decode(html)).toContain(problem);
  expect(html).not.toContain("<b>");
});

it("goes on after a refused code, and keeps the credentials while they cannot be saved", async () => {
  const folder = join(tempFolder(), "later");
  const { setup, answer, comeBack } = await start({}, join(folder, ".env"));
  await answer("", "https://gate.example.com");
  expect(await (await comeBack("stale")).text()).toContain("GitHub answered 404");
  expect(await (await comeBack("good")).text()).toContain("could not be saved");
  mkdirSync(folder);
  expect((await comeBack("good")).status).toBe(200);
  expect((await setup.done).variables.APP_ID).toBe("77");
});
