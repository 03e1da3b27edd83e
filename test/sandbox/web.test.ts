import { get as httpGet } from "node:http";
import { describe, expect, test } from "vitest";
import { renderMarkdown } from "../../src/sandbox/web/render-markdown.ts";
import { executablePath, openPage } from "../support/chromium.ts";
import { openSandbox } from "./open-sandbox.ts";

function postForm(
  url: string,
  fields: Record<string, string>,
  headers: Record<string, string> = {},
): Promise<Response> {
  return fetch(url, { method: "POST", body: new URLSearchParams(fields), headers, redirect: "manual" });
}

describe.skipIf(!executablePath)("in Chromium", () => {
  test("a person takes a pull request from opening to merge without a terminal", async () => {
    const { sandbox, ok, get, app } = await openSandbox();
    const page = await openPage(sandbox.web);
    const press = async (name: string): Promise<void> => {
      await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name, exact: true }).click()]);
    };
    const publish = async (conclusion: string): Promise<void> => {
      const text = "<details><summary>Arguments</summary>\n\n```json\n{}\n```\n</details>";
      const output = { title: "Verdict", summary: "| Path | Change |\n|---|---|\n| `a` | add |", text };
      await ok(app, "POST check-runs", {
        name: "countersign",
        head_sha: (await get("pulls/1")).head.sha,
        conclusion,
        output,
      });
      await page.locator(`#checks .badge.${conclusion}`).waitFor();
    };

    await press("Have the agent open a pull request");
    expect(await page.locator("#changes").innerText()).toContain("src/greeting.js");
    await page.getByLabel("Comment").fill("/approve\nThanks");
    await publish("action_required");
    expect(await page.locator("#checks td").allInnerTexts()).toEqual(["a", "add"]);
    expect(await page.locator("#checks details pre").isVisible()).toBe(false);
    await page.getByText("Arguments").click();
    expect(await page.locator("#checks details pre").isVisible()).toBe(true);

    await page.getByLabel("Act as").selectOption("reviewer2");
    await press("Comment");
    const [comment] = await get("issues/1/comments");
    expect(comment).toMatchObject({ body: "/approve\r\nThanks", user: { login: "reviewer2" } });
    await ok(app, `POST issues/comments/${comment.id}/reactions`, { content: "+1" });
    expect(await page.locator(".reaction").innerText()).toContain("👍");
    await press("Re-run");
    expect(sandbox.webhooks.log.at(-1)?.payload).toMatchObject({
      action: "rerequested",
      sender: { login: "reviewer2" },
    });

    const before = (await get("contents/src/greeting.js?ref=agent/change-1")).size;
    await press("Have the agent push one more byte");
    expect((await get("contents/src/greeting.js?ref=agent/change-1")).size).toBe(before + 1);
    await press("Merge pull request");
    expect(await page.getByRole("alert").innerText()).toContain('"countersign" is expected');
    await page.goBack();
    await publish("success");
    await press("Merge pull request");
    expect(await get("pulls/1")).toMatchObject({ merged: true, merged_by: { login: "reviewer2" } });
  });

  test("markup in titles, comments, file names and contents stays text", async () => {
    const { propose, ok } = await openSandbox();
    const markup = `<img src=x onerror="document.title='ran'">`;
    const pull = await propose("topic", { [`${markup}\u202e`]: `${markup}\n` }, { title: markup });
    const body = `</div></article><script>document.title='ran'</script>${markup}<a href="javascript:1">link</a><table><b>`;
    await ok("outsider", "POST issues/1/comments", { body });
    const page = await openPage(pull.html_url);
    expect(await page.locator("main img, main script, .markdown a[href], b #act, table #act").count()).toBe(0);
    expect(await page.locator("#changes summary code").innerText()).toBe(`${markup}\\u{202e}`);
    expect(await page.locator("#conversation article").last().innerText()).toContain("<script>");
  });
});

test.each([
  ["a <!-- hidden --> b", "<p>a  b</p>"],
  ["`<!-- shown -->`", "<p><code>&lt;!-- shown --&gt;</code></p>"],
  ['<details open ontoggle="x()">', "<details open></details>"],
  ['<a href="/a" onclick="x()">a</a>', '<p><a href="/a">a</a></p>'],
  ["</details><svg/onload=x()>", "&lt;svg/onload=x()&gt;"],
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
  const [, action, value = ""] = /formaction="([^"]+)" name="value" value="([^"]+)">Approve/.exec(page) ?? [];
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
