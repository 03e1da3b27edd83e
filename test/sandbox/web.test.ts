import { get as httpGet } from "node:http";
import { join } from "node:path";
import { expect, test } from "vitest";
import { renderMarkdown } from "../../src/sandbox/web/render-markdown.ts";
import { HISTORY, releasedFiles } from "../upgrade/released.ts";
import { openSandbox } from "./open-sandbox.ts";

function postForm(
  url: string,
  fields: Record<string, string>,
  headers: Record<string, string> = {},
): Promise<Response> {
  return fetch(url, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
}

test.each([
  ["a <!-- hidden --> b", "<p>a  b</p>"],
  ["`<!-- shown -->`", "<p><code>&lt;!-- shown --&gt;</code></p>"],
  ['<details open ontoggle="x()">', "<details open></details>"],
  ['<a href="/a" onclick="x()">a</a>', '<p><a href="/a">a</a></p>'],
  ["</details><svg/onload=x()>", "&lt;svg/onload=x()&gt;"],
  ['<span class="added">a</span>', '<p>&lt;span class="added"&gt;a&lt;/span&gt;</p>'],
  [
    "```diff\n@@ 1\n-<b>\n+$& a\n```",
    '<pre class="patch"><span class="quiet">@@ 1</span><span class="removed">-&lt;b&gt;</span><span class="added">+$&amp; a</span></pre>',
  ],
  ["```js\n-1\n```", "<pre><code>-1\n</code></pre>"],
  ["- [x] done", "<ul>\n<li>☑ done</li>\n</ul>"],
])("Markdown %j renders as %j", (text, markup) => {
  expect(renderMarkdown(text).markup.trim()).toBe(markup);
});

test("the links that the API gives lead to pages, under a strict content security policy", async () => {
  const { sandbox, propose, ok, get, app } = await openSandbox();
  const { html_url, base, head } = await propose("topic", { "a.txt": "one\n" });
  const run = await ok(app, "POST check-runs", { name: "a.txt", head_sha: head.sha });
  const issue = await ok("reviewer", "POST issues", { title: "a.txt" });
  const compared = [
    (await get("compare/main...topic")).html_url,
    `${sandbox.web}/acme/app/compare/${base.sha}..${head.sha}`,
  ];
  for (const url of [html_url, run.html_url, issue.html_url, (await get("commits/topic")).html_url, ...compared]) {
    const response = await fetch(url);
    expect(await response.text(), url).toContain("a.txt");
    expect(response.headers.get("content-security-policy")).toContain("default-src 'none'");
  }
  expect((await fetch(`${sandbox.web}/acme/app/pull/9`)).status).toBe(404);
});

test("a check's button is pressed on a page, by a control or through its route, and names who pressed it", async () => {
  const { sandbox, ok, request, git, app } = await openSandbox();
  const head_sha = await git("rev-parse", "HEAD");
  const actions = [{ label: "Approve", description: "Approve these bytes", identifier: "approve" }];
  const run = await ok(app, "POST check-runs", { name: "gate", head_sha, conclusion: "action_required", actions });
  sandbox.webhooks.log.length = 0;
  const page = await (await fetch(run.html_url)).text();
  const [, action, value = ""] = /action="([^"]+)".*name="value" value="([^"]+)"[^>]*>Approve/.exec(page) ?? [];
  expect((await postForm(sandbox.web + action, { as: "reviewer", value })).status).toBe(303);
  sandbox.pressButton(run.id, "approve", "outsider");
  await ok("reviewer2", `POST /_sandbox/check-runs/${run.id}/actions/approve`);
  expect((await request("reviewer", `POST /_sandbox/check-runs/${run.id}/actions/other`)).status).toBe(422);
  expect(sandbox.webhooks.log.map(({ payload }) => payload)).toMatchObject(
    ["reviewer", "outsider", "reviewer2"].map((login) => ({
      action: "requested_action",
      requested_action: { identifier: "approve" },
      sender: { login },
    })),
  );
});

test("without the script, a refusal is a page that leads back, and a bypass is a question", async () => {
  const { propose, get } = await openSandbox();
  const { html_url, head } = await propose("topic", { "a.txt": "one\n" });
  const merge = (fields: Record<string, string>): Promise<Response> =>
    postForm(`${html_url}/merge`, { method: "squash", sha: head.sha, ...fields });

  const refused = await merge({ as: "reviewer2", bypass: "yes" });
  expect(refused.status).toBe(405);
  expect(await refused.text()).toMatch(/reviewer2 may not bypass.*href="\/acme\/app\/pull\/1\?as=reviewer2"/);
  expect(await (await merge({ as: "maintainer" })).text()).toContain("Bypass the rules and merge");
  expect(await get("pulls/1")).toMatchObject({ merged: false });
  expect((await merge({ as: "maintainer", bypass: "yes" })).status).toBe(303);
  expect(await get("pulls/1")).toMatchObject({ merged_by: { login: "maintainer" } });
});

test("a pull request that conflicts is not shown as ready, though its check has passed", async () => {
  const { propose, advanceMain, ok, app } = await openSandbox();
  const { html_url, head } = await propose("topic", { "a.txt": "one\n" });
  await ok(app, "POST check-runs", { name: "countersign", head_sha: head.sha, conclusion: "success" });
  expect(await (await fetch(html_url)).text()).toContain("No rule is in the way");
  await advanceMain({ "a.txt": "two\n" });
  expect(await (await fetch(html_url)).text()).toContain("It conflicts with its base branch");
});

test("saving an issue as it was is no edit, whatever its line ends", async () => {
  const { ok, events } = await openSandbox();
  const { html_url } = await ok("reviewer", "POST issues", { title: "Task ", body: "one\ntwo\r\n" });
  events();
  for (const body of ["one\ntwo\n", "one\r\ntwo\r\n"]) {
    expect((await postForm(`${html_url}/edit`, { as: "reviewer", title: "Task ", body })).status).toBe(303);
  }
  expect(await (await postForm(`${html_url}/edit`, { as: "reviewer", title: " " })).text()).toContain(
    "cannot be blank",
  );
  expect(events()).toEqual([]);
});

test("every repository is listed, and an empty one says what it needs", async () => {
  const { sandbox, ok } = await openSandbox();
  await ok("maintainer", "POST /orgs/acme/repos", { name: "bare" });
  await ok("maintainer", "POST /repos/acme/bare/issues", { title: "Change a.txt" });
  await sandbox.addRepository("other/app", { "a.txt": "" }, { installed: false });
  const read = async (path: string): Promise<string> => (await fetch(sandbox.web + path)).text();
  expect(await read("/repositories")).toMatch(/acme\/app<.*acme\/bare<.*empty.*other\/app<.*without the App/);
  expect(await read("/acme/bare")).toContain("It is empty");
  expect(await read("/other/app")).toContain("The App is not installed here");
  expect(await read("/acme/bare/issues/1")).toContain("Change a.txt");
  const claim = await postForm(`${sandbox.web}/acme/bare/issues/1/agent/claim`, { path: "a.txt" });
  expect(await claim.text()).toContain("acme/bare is empty. Push a commit to main first.");
});

test("every thread in a folder that the release made has a page, which names who merged", async () => {
  const { sandbox, ok } = await openSandbox({ dataDir: join(releasedFiles().dir, "data") });
  const mergers: string[] = [];
  for (const { name } of HISTORY.repositories) {
    for (const { html_url } of await ok("reviewer", `GET /repos/acme/${name}/issues?state=all`)) {
      const response = await fetch(html_url);
      expect(response.status, html_url).toBe(200);
      mergers.push(...(/Merged by <b>(.*?)</.exec(await response.text())?.slice(1) ?? []));
    }
    expect((await fetch(`${sandbox.web}/acme/${name}`)).status).toBe(200);
  }
  expect(mergers.length).toBeGreaterThanOrEqual(HISTORY.repositories.length);
});

test("a form from another site, or a request under another host name, is refused", async () => {
  const { sandbox, ok, get } = await openSandbox();
  await ok("reviewer", "POST issues", { title: "Task" });
  const post = async (headers: Record<string, string>): Promise<number> =>
    (await postForm(`${sandbox.web}/acme/app/issues/1/comments`, { as: "reviewer", body: "hi" }, headers)).status;
  for (const origin of ["https://example.com", "http://127.0.0.1:1", "null"]) expect(await post({ origin })).toBe(403);
  expect(await post({ "sec-fetch-site": "cross-site" })).toBe(403);
  expect(await post({ origin: sandbox.web })).toBe(303);
  expect(await get("issues/1/comments")).toHaveLength(1);

  for (const url of [sandbox.web, `${sandbox.api}/repos/acme/app`]) {
    const status = await new Promise((resolve) => {
      httpGet(url, { headers: { host: "example.com" } }, (response) => resolve(response.resume().statusCode));
    });
    expect(status).toBe(403);
  }
});

test("a manifest's code buys the App's credentials once", async () => {
  const { sandbox, request } = await openSandbox();
  const register = (redirect_url: string): Promise<Response> =>
    postForm(`${sandbox.web}/settings/apps/new?state=s`, {
      manifest: JSON.stringify({ url: sandbox.web, redirect_url }),
    });
  expect((await register("https://example.com/")).status).toBe(422);
  const { searchParams } = new URL((await register("http://localhost:3000/setup")).headers.get("location") ?? "");
  expect(searchParams.get("state")).toBe("s");
  const convert = () => request(undefined, `POST /app-manifests/${searchParams.get("code")}/conversions`);
  expect((await convert()).body).toMatchObject({
    pem: sandbox.env.PRIVATE_KEY,
    webhook_secret: sandbox.env.WEBHOOK_SECRET,
  });
  expect((await convert()).status).toBe(404);
});
