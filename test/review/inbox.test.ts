import { parse, validate } from "graphql";
import { expect } from "vitest";
import { inboxTable } from "../../src/cli/inbox-table.ts";
import { printReport, type Report, readReport } from "../../src/core/verdict/report.ts";
import { type Gated, openDesk } from "../../src/review/repositories.ts";
import { type InboxItem, readInbox, readWaiting } from "../../src/review/waiting.ts";
import type { Exchange } from "../../src/sandbox/start-sandbox.ts";
import { runCli } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { appJwt } from "../sandbox/open-sandbox.ts";
import { Caller } from "../support/calls.ts";
import { cliEnv, dropRules, newestCheck, setStage } from "../support/executions.ts";
import { publishedGraphqlSchema } from "../support/github-schemas.ts";
import { asOwner } from "../support/organization.ts";
import { EDIT, OTHER_EDIT, POLICY, PROJECT, story, type World } from "../support/world.ts";

const HOUR = 3_600_000;

/** With no App's id, so that it has to be found. */
const envOf = (world: World, token: string): Record<string, string> => ({ ...cliEnv(world, token), APP_ID: "" });

async function inboxOf(world: World, token = "reviewer", options = {}): Promise<InboxItem[]> {
  const { waiting, failures } = await readInbox(await openDesk(options, envOf(world, token)), world.now());
  expect(failures).toEqual([]);
  return waiting;
}

const looks = async (world: World, token?: string): Promise<string[]> =>
  (await inboxOf(world, token)).map(({ title, look }) => `${title} ${look}`);

story(
  "a pull request waits for each approver until they approve, and again once it changes or expires",
  async ({ world }) => {
    const { agent, maintainer, reviewer, reviewer2 } = world;
    await maintainer.push("main", { [POLICY]: "approvals: { moderate: 2 }\nexpires: { pull_request: 2h }\n" });
    const pull = await agent.propose("work", EDIT);
    const { digest } = await pull.check();
    expect(await inboxOf(world)).toMatchObject([
      { repository: world.repo, number: pull.number, kind: "pull_request", digest, look: "first", approved: null },
    ]);
    expect((await inboxOf(world))[0]?.report.asks).toMatchObject({
      agent: "agent[bot]",
      class: "moderate",
      lasts: 2 * HOUR,
    });
    expect([await looks(world, "outsider"), await looks(world, "agent2[bot]")]).toEqual([[], []]);

    await reviewer.approve(pull);
    expect([await looks(world), await looks(world, "reviewer2")]).toEqual([[], ["work first"]]);

    await agent.push("work", OTHER_EDIT);
    expect(await inboxOf(world)).toMatchObject([{ look: "changed", approved: digest }]);
    expect(await looks(world, "reviewer2")).toEqual(["work first"]);

    await reviewer.approve(pull);
    await reviewer2.approve(pull);
    expect(await looks(world, "maintainer")).toEqual([]);
    await world.wait(3 * HOUR);
    expect(await looks(world)).toEqual(["work again"]);
  },
);

story("what no approval can clear, or not this person's, is left out", async ({ world }) => {
  const { agent, maintainer, reviewer, reviewer2 } = world;
  await asOwner(world, "PUT", "/teams/inbox/memberships/reviewer2", {});
  const rule = "risk: [{ class: moderate, paths: [src/greet.ts], approvers: { teams: [acme/inbox] } }]\n";
  await maintainer.push("main", { [POLICY]: rule });
  await reviewer2.comment(await agent.propose("denied", EDIT), "/deny no");
  await agent.close(await agent.propose("closed", { "a.ts": "a\n" }));
  await maintainer.propose("ungoverned", { "b.ts": "b\n" });
  await agent.propose("pushed", OTHER_EDIT);
  await reviewer.push("pushed", { "c.ts": "c\n" });
  await maintainer.approve(await agent.propose("team", { "src/greet.ts": "\n" }));

  expect([await looks(world), await looks(world, "reviewer2")]).toEqual([[], ["pushed first", "team first"]]);
});

story("dispatches, commands and tool calls are listed until they are answered", async ({ world }) => {
  const { agent, maintainer, reviewer } = world;
  const issue = await setStage(world);
  const [command, tool, other] = [{ argv: ["deploy"] }, { name: "db.drop" }, { name: "db.wipe" }].map(
    (call) => new Caller(world, issue, call),
  ) as [Caller, Caller, Caller];
  for (const caller of [command, tool, other]) await caller.propose();
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const listed = async (): Promise<string[]> => (await inboxOf(world)).map(({ kind, title }) => `${kind} ${title}`);
  expect(await listed()).toEqual(["command deploy", "tool db.drop", "tool db.wipe", "dispatch deploy.yml"]);
  const table = inboxTable(await inboxOf(world), 200, world.now()).join("\n");
  expect(table).toMatch(/ tool: db\.drop \{.*\}$/m);
  expect(table).toContain('dispatch: deploy.yml {"target":"prod","dry_run":"false"} on refs/heads/main');

  await reviewer.comment(issue, (await tool.check()).lines.join("\n"));
  await reviewer.comment(issue, `/deny ${other.digest.slice(0, 16)} no`);
  expect(await listed()).toEqual(["command deploy", "dispatch deploy.yml"]);

  // The dispatch leaves a run at the commit where the command still waits.
  const stale = await newestCheck(world);
  await maintainer.push("main", EDIT);
  await reviewer.comment(issue, stale.lines);
  const { lines, digest } = await newestCheck(world);
  expect((await inboxOf(world)).map((one) => one.digest)).toEqual([command.digest, digest]);
  await reviewer.comment(issue, lines);
  expect(await listed()).toEqual(["command deploy"]);
});

story("another app's check of the same name neither adds nor hides anything", async ({ world }) => {
  const { agent, maintainer, user } = world;
  const waiting = await agent.propose("waiting", EDIT);
  const own = await maintainer.propose("own", OTHER_EDIT);
  const report = readReport((await waiting.check()).summary) as Report;
  await user("ci[bot]").reportCheck(world.clone.tip("waiting"), "countersign");
  await user("ci[bot]").send("POST", "/check-runs", {
    name: "countersign",
    head_sha: world.clone.tip("own"),
    conclusion: "action_required",
    external_id: `${"a".repeat(64)}@1`,
    output: { title: "Waiting", summary: printReport({ ...report, thread: own.number }) },
  });
  await maintainer.send("POST", `/issues/${own.number}/labels`, ["countersign:waiting"]);

  expect(await looks(world)).toEqual(["waiting first"]);
});

story("without a pinned App it asks for the id", async ({ world }) => {
  await world.agent.propose("work", EDIT);
  await dropRules(world);

  await expect(inboxOf(world)).rejects.toThrow(/No ruleset .* Give --app-id/);
  expect(await inboxOf(world, "reviewer", { appId: world.sandbox.env.APP_ID })).toHaveLength(1);
});

story("the table has a command's arguments, but none that were redacted", async ({ world }) => {
  const caller = new Caller(world, await setStage(world), { argv: ["deploy", "plum orchard"] });
  await caller.propose();
  const table = async (): Promise<string> => inboxTable(await inboxOf(world), 200, world.now()).join("\n");
  expect(await table()).toContain('command: deploy "plum orchard"');
  expect((await runCli(tempFolder(), ["ledger", "redact", caller.digest], world.env).finished).status).toBe(0);
  await world.settle();
  expect(await table()).not.toContain("plum");
});

story("the command shows an organization in 80 columns, and names what it could not read", async ({ world }) => {
  const casts = [];
  for (const name of ["other/api", "other/broken", "other/free"]) {
    await world.sandbox.addRepository(name, PROJECT);
    casts.push(await world.castIn(name));
  }
  const [api, broken, free] = casts as [World, World, World];
  const title = "\u001b[2J\u009b\u202eRetry more often, and say so at very great length";
  await api.agent.propose("work", EDIT, { title });
  await dropRules(free);
  const parameters = {
    required_status_checks: [{ context: "countersign", integration_id: 15368 }],
    strict_required_status_checks_policy: false,
  };
  await broken.maintainer.send("POST", "/rulesets", {
    name: "another",
    enforcement: "active",
    conditions: { ref_name: { include: ["~DEFAULT_BRANCH"], exclude: [] } },
    rules: [{ type: "required_status_checks", parameters }],
  });
  const run = (...flags: string[]) =>
    runCli(tempFolder(), ["inbox", "--org", "other", ...flags], envOf(world, "reviewer")).finished;

  const [table, json] = await Promise.all([run(), run("--json")]);

  expect(table.status).toBe(1);
  expect(table.stdout).toMatch(/^other\/api\n#1 +agent +moderate +\w+ +14d +[0-9a-f]{16} first PR: \\u001b\[2J.*…\n$/m);
  expect(table.stdout.split("\n").every((line) => line.length <= 80)).toBe(true);
  expect(table.stderr).toMatch(/other\/broken could not be read.*\n.*pins the App in other\/free/);
  expect(table.stdout + json.stdout).not.toMatch(/(?!\n)\p{C}/u);
  expect(JSON.parse(json.stdout)).toMatchObject({
    waiting: [{ repository: "other/api", number: 1, title, agent: "agent[bot]", class: "moderate", look: "first" }],
    failures: [{ repository: "other/broken" }],
    unpinned: ["other/free"],
  });
});

story("a repository that fails halfway hides no other", async ({ world }) => {
  await world.agent.propose("work", EDIT);
  const desk = await openDesk({}, envOf(world, "reviewer"));
  const gone = desk.repositories.map((one) => ({
    ...one,
    name: "acme/gone",
    client: { ...one.client, repository: { owner: "acme", repo: "gone" } },
  }));

  const { waiting, failures } = await readInbox(
    { ...desk, repositories: [...gone, ...desk.repositories] },
    world.now(),
  );

  expect(failures).toEqual([{ repository: "acme/gone", error: expect.stringContaining("Could not resolve") }]);
  expect(inboxTable([{ ...(waiting[0] as InboxItem), title: "漢".repeat(40) }], 80, world.now()).at(-1)).toMatch(
    / 漢{11}…$/,
  );
});

story("20 proposals cost 5 requests and 300 cost 10, and GitHub's schema accepts each query", async ({ world }) => {
  const { sandbox, agent, clone } = world;
  const first = await agent.propose("work", EDIT);
  const report = readReport((await first.check()).summary) as Report;
  const headers = { authorization: `Bearer ${appJwt(sandbox)}` };
  const asApp = async (method: string, path: string) =>
    (await (await fetch(sandbox.api + path, { method, headers })).json()) as { id: number; token: string };
  const { id } = await asApp("GET", `/repos/${world.repo}/installation`);
  const app = world.user((await asApp("POST", `/app/installations/${id}/access_tokens`)).token);
  // The runs are posted with the App's token while the App hears nothing, which takes a fraction of the time.
  const add = async (index: number): Promise<void> => {
    const pull = index % 2 === 0 && (await agent.propose(`work-${index}`, { [`${index}.ts`]: "\n" }));
    const commit = clone.tip(pull ? `work-${index}` : "main");
    if (!pull) await agent.comment(first, `/countersign propose ${index} ${commit}`);
    const call = { proposal: `${index}`, execution: { stage: "pending" as const, requests: [], claim: null } };
    await app.send("POST", "/check-runs", {
      name: pull ? "countersign" : "countersign/tool",
      head_sha: commit,
      conclusion: "action_required",
      external_id: `${String(index).padStart(64, "0")}@1`,
      output: { title: "Waiting", summary: printReport({ ...report, ...(pull ? { thread: pull.number } : call) }) },
    });
  };
  const seen: Exchange[] = [];
  sandbox.observe((exchange) => exchange.kind !== "webhook" && !exchange.byApp && seen.push(exchange));

  const counts = [];
  let made = 1;
  for (const size of [20, 300]) {
    await world.unannounced(
      async () => {
        while (made < size) await add(made++);
      },
      () => [],
    );
    seen.length = 0;
    expect(await inboxOf(world)).toHaveLength(size);
    counts.push(seen.length);
  }

  expect(counts).toEqual([5, 10]);
  await openDesk({ org: "acme" }, envOf(world, "reviewer"));
  await readWaiting((await openDesk({}, envOf(world, "reviewer"))).repositories[0] as Gated, { number: first.number });
  const queries = seen.flatMap((one) => (one.kind === "graphql" ? (one.body as { query: string }).query : []));
  expect(queries.flatMap((query) => validate(publishedGraphqlSchema(), parse(query)))).toEqual([]);
});
