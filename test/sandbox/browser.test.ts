import type { Page } from "playwright-core";
import { describe, expect, onTestFinished, test } from "vitest";
import { startSandboxWithApp } from "../../src/cli/start-sandbox-with-app.ts";
import { executablePath, openPage } from "../support/chromium.ts";
import { Clock } from "../support/clock.ts";
import { openSandbox, temporaryFolder } from "./open-sandbox.ts";

/** A person at the page, who uses the keyboard. They wait for what they should see, and never for a time. */
async function visit(url: string, beforeActing = async (): Promise<void> => {}) {
  const page = await openPage(url);
  const errors: Error[] = [];
  page.on("pageerror", (error) => errors.push(error));
  onTestFinished(() => expect(errors).toEqual([]));
  const see = (where: string, hasText: string | RegExp): Promise<void> =>
    page.locator(where, { hasText }).first().waitFor();
  const press = async (name: string): Promise<void> => {
    await beforeActing();
    await page.getByRole("button", { name, exact: true }).first().press("Enter");
    await page.locator("form[aria-busy]").waitFor({ state: "detached" });
    await page.waitForLoadState();
  };
  const actAs = (login: string): Promise<unknown> => page.getByLabel("Act as").selectOption(login);
  return { page, see, press, actAs };
}

const focused = (page: Page): Promise<string> => page.locator(":focus").innerText();

describe.skipIf(!executablePath)("in Chromium", () => {
  test("an objective is drafted, accepted, worked under, overstepped, merged and closed without a terminal", async () => {
    const clock = new Clock();
    const { sandbox, settle, close } = await startSandboxWithApp({ dataDir: temporaryFolder(), now: clock.now });
    onTestFinished(close);
    const { page, see, press, actAs } = await visit(sandbox.web, () => settle().then(() => clock.advance(1000)));
    const follow = async (name: string): Promise<void> => {
      await Promise.all([page.waitForEvent("load"), page.getByRole("link", { name }).first().press("Enter")]);
    };
    const passTests = async (): Promise<void> => {
      await see("#checks", "obligation-open");
      await press("Have it pass");
      await page.locator("#checks", { hasNotText: "obligation-open" }).waitFor();
    };

    await follow("New issue");
    await page.getByLabel("Title").fill("Shorter sessions");
    await page.getByLabel("Description").fill("Shorten the lifetime in session.js.\nTests must pass.");
    await press("Open issue");
    await page.getByLabel("Comment").fill("/objective");
    await press("Comment");
    await press("Use in a comment");
    await press("Comment");
    await see("#conversation", "objective: active");
    expect(await page.getByLabel("File to change").inputValue()).toBe("src/auth/session.js");
    await press("Have the agent claim this issue");
    await see("#checks", "covered by #1/text");

    await press("Have the agent change this file too");
    await see("#checks", "no-criterion");
    await press("Have the agent drop its last commit");
    await see("#changes", "1 file");
    await passTests();
    await actAs("outsider");
    await press("Approve");
    await see("#checks .notice", "@outsider, your press of the check's button was refused");
    await actAs("reviewer");
    await press("Approve");
    await see("#merge", "No rule is in the way");
    expect(await page.locator(".notice:visible").count()).toBe(0);

    await press("Have the agent push one more byte");
    await see("#checks", "digest-mismatch");
    expect(await page.locator("#checks .patch .added").allInnerTexts()).toEqual(["+"]);
    await passTests();
    await press("Use in a comment");
    await press("Comment");
    await see("#merge", "No rule is in the way");
    await actAs("reviewer2");
    await press("Merge pull request");
    await see("#heading", "Merged by reviewer2. Opened by agent[bot]");
    await follow("#1 Shorter sessions");
    await see("#heading", "Closed by reviewer2. Opened by reviewer.");
    await see("#conversation", "agent[bot] claimed this in #2");
  });

  test("what is typed outlasts refreshes, a reload and a refusal, and goes once it is taken", async () => {
    const { ok, get } = await openSandbox();
    const issue = await ok("reviewer", "POST issues", { title: "Task", body: "\nFirst" });
    const { page, see, press, actAs } = await visit(issue.html_url);
    const [comment, title] = [page.getByLabel("Comment"), page.getByLabel("Title")];
    const typed = (): Promise<string[]> =>
      Promise.all([page.getByLabel("Act as"), title, comment].map((field) => field.inputValue()));

    await actAs("outsider");
    await page.getByText("Edit the title").click();
    expect(await page.getByLabel("Description").inputValue()).toBe("\nFirst");
    await title.fill("Mine");
    await comment.fill("One\nTw");
    await ok("reviewer", "PATCH issues/1", { title: "Theirs", body: "Second" });
    await see("h1", "Theirs");
    await page.keyboard.type("o");
    expect(await typed()).toEqual(["outsider", "Mine", "One\nTwo"]);
    await page.reload();
    expect(await typed()).toEqual(["outsider", "Mine", "One\nTwo"]);

    await press("Save");
    await see("#edit [role=alert]", "outsider needs write permission");
    await ok("reviewer", "POST issues/1/comments", { body: "Meanwhile" });
    await see("#conversation", "Meanwhile");
    expect(await page.getByRole("alert").count()).toBe(1);
    await page.keyboard.press("Enter");
    expect([await page.getByRole("alert").count(), await focused(page)]).toEqual([0, "Save"]);
    expect(await typed()).toEqual(["outsider", "Mine", "One\nTwo"]);

    await actAs("reviewer2");
    await press("Save");
    await comment.press("Control+Enter");
    await see("#conversation article", /One\s+Two/);
    await press("Close issue");
    await see("#heading", "Closed by reviewer2. Opened by reviewer.");
    expect(await get("issues/1")).toMatchObject({ title: "Mine", body: "Second", state: "closed", comments: 2 });
    await page.reload();
    expect([await comment.inputValue(), await title.isVisible()]).toEqual(["", false]);
    await press("Reopen issue");
    expect(await page.locator("#heading").innerText()).not.toContain("Closed by");
  });

  test("an admin is asked before a bypass, and the answer holds only for the head that was asked about", async () => {
    const { sandbox, get, ok, app } = await openSandbox();
    const { page, see, press, actAs } = await visit(sandbox.web);
    await press("Have the agent open a pull request");
    await page.getByLabel("Merge method").selectOption("squash");
    await press("Merge pull request");
    await see("#merge [role=alert]", '"countersign" is expected. reviewer may not bypass the rules.');

    await actAs("maintainer");
    await press("Merge pull request");
    expect(await focused(page)).toBe("Cancel");
    await page.keyboard.press("Escape");
    expect(await focused(page)).toBe("Merge pull request");
    await page.keyboard.press("Enter");
    await see("#merge [role=alert]", "maintainer may bypass the rules");
    await ok("agent[bot]", "PUT contents/b.txt", { branch: "agent/change-1", message: "More", content: btoa("b") });
    await see("#changes", "b.txt");
    await press("Bypass the rules and merge");
    await see("#merge [role=alert]", "Head branch was modified");
    expect(await get("pulls/1")).toMatchObject({ merged: false });

    const output = { title: "No", summary: "<details><summary>Arguments</summary>\n\nFolded\n</details>" };
    const fields = { name: "countersign", head_sha: (await get("pulls/1")).head.sha, conclusion: "failure", output };
    await ok(app, "POST check-runs", fields);
    await page.getByText("Arguments").click();
    await ok(app, "POST check-runs", { ...fields, output: { ...output, title: "Still no" } });
    await see("#checks", "Still no");
    expect(await page.getByText("Folded").isVisible()).toBe(true);

    await press("Merge pull request");
    await press("Bypass the rules and merge");
    await see("#heading", "Merged by maintainer");
    expect((await get("commits/main")).parents).toHaveLength(1);
  });

  test("markup in titles, comments, file names, contents and refusals stays text", async () => {
    const { propose, ok } = await openSandbox();
    const markup = `</textarea><img src=x onerror="document.title='ran'">`;
    const name = markup.replace("/", "");
    const pull = await propose(
      "topic",
      { [`${name}\u202e`]: `${markup}\n`, [`${name}/a`]: "" },
      { title: markup, body: markup },
    );
    const { page, see, press } = await visit(pull.html_url);
    const body = `</div></article><script>document.title='ran'</script>${markup}<a href="javascript:1">link</a><table><b>`;
    await ok("outsider", "POST issues/1/comments", { body });
    await see("#conversation", "<script>");
    await page.getByLabel("File to change").fill(name);
    await press("Have the agent change this file too");
    await see("[role=alert]", `${name} is not a file.`);
    expect(await page.locator("main img, main script, .markdown a[href], b form, table form").count()).toBe(0);
    expect(await page.locator("#changes summary code").allInnerTexts()).toContain(`${name}\\u{202e}`);
    expect(await page.getByLabel("Description").inputValue()).toBe(markup);

    await page.setViewportSize({ width: 320, height: 600 });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(320);
    const unnamed = /^\s*- (textbox|combobox|button|link)(?! ").*/gm;
    await page.getByText("Edit the title").click();
    expect((await page.locator("body").ariaSnapshot()).match(unnamed)).toBeNull();
  });
});
