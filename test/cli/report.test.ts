import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import type { AuditReport, Totals } from "../../src/audit/report/audit-report.ts";
import { periodsBetween } from "../../src/audit/report/charts.ts";
import { renderCsv } from "../../src/audit/report/render-csv.ts";
import { NO_COUNTS, type Story } from "../../src/audit/report/story.ts";
import { fixtureDatabase, THREADS } from "../audit/fixture.ts";
import { executablePath, openPage } from "../support/chromium.ts";
import { story } from "../support/world.ts";
import { runCli } from "./run-cli.ts";
import { tempFolder } from "./temp-folder.ts";

async function report(env: Record<string, string>, ...args: string[]): Promise<string> {
  const { status, stdout, stderr } = await runCli(tempFolder(), ["report", ...args], env).finished;
  expect({ status, stderr }).toEqual({ status: 0, stderr: "" });
  return stdout;
}

async function json(env: Record<string, string>, ...args: string[]): Promise<{ totals: Totals; proposals: Story[] }> {
  return JSON.parse(await report(env, ...args, "--format", "json"));
}

async function pageOf(env: Record<string, string>, ...args: string[]): Promise<string> {
  const file = join(tempFolder(), "report.html");
  await report(env, ...args, "--output", file);
  return pathToFileURL(file).href;
}

test("the JSON and the CSV say what became of each proposal", async () => {
  const { env } = await fixtureDatabase();

  const { totals, proposals } = await json(env, "acme/app");
  const rows = (await report(env, "acme/app", "--format", "csv")).trimEnd().split("\r\n");

  expect(totals).toMatchObject({ proposals: 5, merged: 2, ran: 1, caught: 1, denials: 1, bypasses: 1, observed: 0 });
  expect(proposals.map((one) => [one.number, one.agent, one.class, one.outcome])).toEqual([
    [THREADS.dispatched, "agent[bot]", "critical", "ran"],
    [THREADS.open, "agent[bot]", "high", "approved"],
    [THREADS.bypassed, "agent[bot]", "low", "bypassed"],
    [THREADS.carried, "agent2[bot]", "moderate", "merged"],
    [THREADS.squashed, "agent[bot]", "moderate", "merged"],
  ]);
  expect(rows).toHaveLength(6);
  expect(rows[5]).toMatch(
    /^pull request #1,1,pull_request,agent\[bot\],moderate,[^,]+,merged,reviewer,\d+,1,0,0,\w{64},/,
  );
});

story("the wait for an approval starts at the last push, and --since leaves out what had ended", async ({ world }) => {
  const { agent, reviewer, env, repo } = world;
  await agent.close(await agent.propose("old", { "src/old.ts": "" }));
  await reviewer.propose("own", { "src/own.ts": "" });
  const pull = await agent.propose("work", { "src/a.ts": "1" });
  await world.wait(5 * 86_400_000);
  await agent.push("work", { "src/a.ts": "2" });
  await world.wait(3_600_000);
  await reviewer.approve(pull);

  const all = await json(env, repo);
  const since = await json(env, repo, "--since", new Date(Date.now() + 2 * 86_400_000).toISOString().slice(0, 10));

  expect(all.proposals.map(({ outcome }) => outcome)).toEqual(["approved", "closed"]);
  expect(Math.floor((all.totals.medianSecondsToApproval ?? 0) / 3600)).toBe(1);
  expect(since.proposals).toEqual(all.proposals.slice(0, 1));
});

test.for([
  ["=1+1", "'=1+1"],
  [" @SUM(A1)", "' @SUM(A1)"],
  ["-2", "'-2"],
  ["\t=1", "\\u0009=1"],
  ['a;=1,"b"', '"a;\'=1,""b"""'],
  ["a\r\n=1", "a\\u000d\\u000a=1"],
])("the CSV keeps %j as text", ([summary, cell]) => {
  const story = {
    approvers: [],
    voided: [],
    timeline: [{ incident: "denial", note: summary }],
    counts: NO_COUNTS,
    summary,
  };
  const [, row] = renderCsv({ briefs: [story], storyOf: () => story } as unknown as AuditReport);

  expect(row).toBe(`,,,,,,,,,0,0,0,,${cell},,,,0,0,0,,${cell}\r\n`);
});

test.for([
  ["2027-01-04T09:10Z", "hour", ["09:00"]],
  ["2027-01-06T00:00Z", "day", ["4 Jan", "5 Jan", "6 Jan"]],
  ["2027-03-01T00:00Z", "week", ["4 Jan", "11 Jan", "18 Jan"]],
  ["2028-03-01T00:00Z", "month", ["Jan 2027", "Feb 2027", "Mar 2027"]],
] as const)("a chart that ends at %s goes by the %s", ([to, unit, labels]) => {
  const periods = periodsBetween(new Date("2027-01-04T09:00Z"), new Date(to));

  expect([periods.unit, periods.labels.slice(0, 3)]).toEqual([unit, labels]);
  expect([periods.indexOf("2020-01-01"), periods.indexOf(to)]).toEqual([0, periods.labels.length - 1]);
});

describe.skipIf(!executablePath)("in Chromium", () => {
  test("the page shows its charts and timelines with scripts off, and loads nothing", async () => {
    const url = await pageOf((await fixtureDatabase()).env, "acme/app");
    const page = await openPage("about:blank", { javaScriptEnabled: false, viewport: { width: 400, height: 800 } });
    const requests: string[] = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.goto(url);

    expect(requests).toEqual([url]);
    expect(await page.getByRole("img").count()).toBe(4);
    for (const chart of await page.getByRole("img").all())
      expect((await chart.locator("rect").first().boundingBox())?.height).toBeGreaterThan(10);
    expect(await page.locator(".legend").last().locator("li").allInnerTexts()).toEqual([
      "Changed after approval 1",
      "Denials 1",
      "Bypasses 1",
    ]);
    const lost = page.getByText("The approval by reviewer was lost");
    expect(await lost.isVisible()).toBe(false);
    const row = page.locator("summary", { hasText: "src/refunds.js" });
    expect(await row.innerText()).toMatch(/Caught: agent\[bot\] changed src\/refunds.js after reviewer approved/);
    expect(await row.locator(".approvers").innerText()).toBe("reviewer");
    await row.click();
    expect(await lost.isVisible()).toBe(true);
    await page.getByRole("link", { name: `pull request #${THREADS.bypassed}` }).click();
    expect(await page.locator("ol").getByText("This drops the guide").isVisible()).toBe(true);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(400);
  });

  story("what users wrote stays text, on the page and in a terminal", async ({ world }) => {
    const markup = '</summary><img src=x onerror="document.title=1"><script>document.title=2</script>';
    const pull = await world.agent.propose("work", { "<b id=bold>\u001b[2J\u202e.ts": "" });
    await world.reviewer.comment(pull, `/deny ${markup}`);

    const page = await openPage(await pageOf(world.env, world.repo));
    await page.locator("summary").click();
    const shown = await runCli(tempFolder(), ["ledger", "show", world.repo, "1"], world.env).finished;

    expect(await page.locator("img, script, #bold").count()).toBe(0);
    for (const text of [await page.locator("details").innerText(), shown.stdout]) {
      expect(text).toContain("<b id=bold>\\u001b[2J\\u202e.ts");
      expect(text).toContain(markup);
    }
  });

  test("a period with nothing in it says so", async () => {
    const page = await openPage(await pageOf((await fixtureDatabase()).env, "acme/app", "--since", "2999-01-01"));

    expect(await page.locator("main").innerText()).toContain("The ledger has no proposal in this period.");
  });
});
