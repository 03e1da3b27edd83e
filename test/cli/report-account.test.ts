import { readFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, test } from "vitest";
import { releasedFiles } from "../upgrade/released.ts";
import { runCli } from "./run-cli.ts";

/** The release's database, in which acme has three repositories. */
function account(...statements: string[]) {
  const { dir, env } = releasedFiles();
  new Sqlite(join(dir, "data/countersign.db")).exec(statements.join(";")).close();
  const report = (...args: string[]) => runCli(dir, ["report", ...args], env).finished;
  return { report, page: () => readFileSync(join(dir, "page.html"), "utf8") };
}

const add = (id: number, owner: string, name: string): string =>
  `insert into repositories (id, installation_id, owner, name, policy_read_at) values (${id}, 1, '${owner}', '${name}', 0)`;

test("an account's report is the sum of its repositories', and ends with one table", async () => {
  const { report } = account(add(7, "other", "app"));

  const { status, stdout, stderr } = await report("ACME", "--format", "json");
  const rich = JSON.parse((await report("acme/rich", "--format", "json")).stdout);
  const rows = (await report("acme", "--format", "csv")).stdout.trimEnd().split("\r\n");

  const { account: name, repositories, proposals } = JSON.parse(stdout);
  expect([status, name, rows.length]).toEqual([0, "acme", 37]);
  expect(repositories.at(-1)).toMatchObject({ repository: "acme/rich", head: rich.head, totals: rich.totals });
  expect(proposals.filter(({ repository }) => repository === "acme/rich")).toEqual(rich.proposals);
  expect(stderr).toBe(`REPOSITORY  PROPOSALS  MERGED  RAN  CAUGHT  DENIALS  BYPASSES  OBSERVED
acme/rich          19       1    1       0        5         0         0
acme/plain         17       1    1       0        5         0         0
acme/app            0       0    0       0        0         0         0
Total              36       2    2       0       10         0         0
`);
});

test.for([
  ["an entry's time is damaged", "body = 'x'"],
  ["a late entry's event is damaged", `body = replace(body, '"event"', '"other"')`],
])("it goes on past a repository in which %s, counts none of it, and says so", async ([, damage]) => {
  const last = "(select max(seq) from ledger where repository_id = 100002)";
  const { report, page } = account(`update ledger set ${damage} where repository_id = 100002 and seq = ${last}`);

  const { status, stdout } = await report("acme", "-o", "page.html");

  expect(status).toBe(2);
  expect(stdout).toMatch(/\nacme\/plain +Could not be read. The row 100002\/\d+ .*\nTotal of 2 of 3 +19 +1 /s);
  expect(page()).toMatch(/This report is incomplete.*1 of 3 repositories.*acme\/plain.*is damaged/s);
  expect(await report("acme/plain")).toEqual({ status: 1, stdout: "", stderr: expect.stringContaining("is damaged") });
});

test("it pages through many repositories, and the page says how many its table leaves out", async () => {
  const idle = Array.from({ length: 247 }, (_, index) => add(index + 1, "acme", index ? `idle-${index}` : "rich"));
  const { report, page } = account(...idle);

  const { stdout } = await report("acme", "-o", "page.html");

  expect(stdout.trimEnd().split("\n")).toHaveLength(252);
  expect(stdout).toMatch(/\nacme\/rich \(100003\) +19 .*\nacme\/rich \(1\) +0 /s);
  expect(page()).toContain("The table leaves out the 50 least notable");
});

test("an unknown account is refused, and one that is named like an id takes a slash", async () => {
  const { report } = account(add(7, "100002", "app"));

  expect(await report("acne")).toMatchObject({ status: 1, stderr: expect.stringMatching(/no account acne.*acme\//) });
  expect((await report("100002")).stdout).toContain("<h1>acme/plain</h1>");
  expect((await report("100002/")).stdout).toContain("<h1>100002</h1>");
});
