import { existsSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, it } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { DEPLOY, eventually, newestCheck, setStage, UNGATED } from "../support/executions.ts";
import { approvedPull, checkBecomes, deploy } from "./deploy.ts";

async function ledgerOf(url: string): Promise<object[]> {
  const { db, close } = await openStoreForReading(url);
  return db.selectFrom("ledger").selectAll().orderBy("repository_id").orderBy("seq").execute().finally(close);
}

const refusal = (cause: string) => ({
  status: 1,
  stderr: expect.stringMatching(`^countersign: [^\n]*${cause}[^\n]*\n$`),
});

it("migrates a SQLite installation with its ledger, approvals and queue", async () => {
  const deployment = await deploy();
  const { run, serve, databaseUrl: target, agent, reviewer, sandbox } = deployment;
  const settings = { LEDGER_KEY_PATH: join(deployment.dir, "signing.key"), SWEEP_MINUTES: "0" };
  const source = { DATABASE_URL: `sqlite:${join(deployment.dir, "old.db")}`, ...settings };
  const migrate = () => run(["migrate", "--to", target], source);
  expect(await migrate()).toMatchObject(refusal("cannot be read"));
  const old = await serve(source);
  const [kept, denied] = [await approvedPull(deployment), await approvedPull(deployment, "other")];
  const repair = sandbox.fail(() => true, { status: 502 });
  await agent.deleteComment(await reviewer.comment(denied, "/deny"));
  expect(await migrate()).toMatchObject(refusal("Another server is using"));
  await old.stop();
  repair();

  const { status, stdout } = await migrate();

  const ledger = await ledgerOf(source.DATABASE_URL);
  expect([status, stdout]).toEqual([0, expect.stringContaining(`verified the ledger's ${ledger.length} entries`)]);
  expect(await ledgerOf(target)).toEqual(ledger);
  expect(await migrate()).toMatchObject(refusal("not empty"));
  await serve(settings);
  expect(await migrate()).toMatchObject(refusal("server is using"));
  await checkBecomes(denied, "failure", "denied");
  await agent.rebase("work", "main", "Reworded");
  await checkBecomes(kept, "success", "authorized");
});

it("backs up a running server, and restores it without bringing back what was revoked since", async () => {
  const deployment = await deploy();
  const { run, serve, dir, agent, reviewer } = deployment;
  const server = await serve();
  const [kept, revoked] = [await approvedPull(deployment), await approvedPull(deployment, "other")];
  const ledger = await ledgerOf(deployment.databaseUrl);

  expect(await run(["backup", "monday.backup"])).toMatchObject({ status: 0 });
  expect(statSync(join(dir, "monday.backup")).mode & 0o777).toBe(0o600);
  expect(await run(["backup", "monday.backup"])).toMatchObject(refusal("replaces nothing"));
  expect(await run(["backup", "nowhere/monday.backup"])).toMatchObject(refusal("Cannot write"));
  await reviewer.comment(revoked, "/revoke");
  await checkBecomes(revoked, "action_required", "approval-needed");
  await server.stop();
  expect(await run(["restore", "monday.backup"])).toMatchObject(refusal("not empty"));

  const restored = { DATABASE_URL: await deployment.newDatabase(), SWEEP_MINUTES: "0" };
  expect(await run(["restore", "monday.backup"], restored)).toMatchObject({ status: 0 });
  expect(await ledgerOf(restored.DATABASE_URL)).toEqual(ledger);
  expect(readdirSync(dir).filter((name) => name.includes("backup"))).toEqual(["monday.backup"]);

  await serve(restored);
  await agent.rebase("other", "main", "Reworded");
  await agent.rebase("work", "main", "Reworded");
  await checkBecomes(kept, "success", "authorized");
  await checkBecomes(revoked, "action_required", "approval-needed");
  expect(await kept.statusComments()).toHaveLength(1);
});

it("does not use again, after a restore, an approval that was used since the backup", async () => {
  const deployment = await deploy();
  const { run, serve, agent, reviewer, actions } = deployment;
  const server = await serve();
  const issue = await setStage(deployment, { [DEPLOY]: UNGATED });
  await agent.comment(issue, "/dispatch deploy.yml target=prod");
  const { lines } = await eventually(() => newestCheck(deployment));
  await run(["backup", "before"]);
  await reviewer.comment(issue, lines);
  await eventually(async () => expect(await actions.runs()).toHaveLength(1));
  await eventually(async () => expect((await newestCheck(deployment)).summary).toContain("The App dispatched it"));
  await server.stop();

  const restored = { DATABASE_URL: await deployment.newDatabase(), SWEEP_MINUTES: "0" };
  await run(["restore", "before"], restored);
  await serve(restored);

  await eventually(async () => expect((await newestCheck(deployment)).reasons).toContain("approval-needed"));
  expect(await actions.runs()).toHaveLength(1);
});

it("copies nothing from a file that is no backup, or whose ledger was changed", async () => {
  const deployment = await deploy();
  const { run, dir } = deployment;
  await deployment.serve();
  await approvedPull(deployment);
  await run(["backup", "good"]);
  await run(["backup", "changed"]);
  new Sqlite(join(dir, "changed"))
    .exec("update ledger set body = replace(body, '\"v\":1', '\"v\":2') where seq = 2")
    .close();
  writeFileSync(join(dir, "notes"), "These are not the rows you are looking for.\n");
  const target = { DATABASE_URL: await deployment.newDatabase() };

  for (const file of ["notes", "missing"])
    expect(await run(["restore", file], target)).toMatchObject(refusal("as a backup"));
  expect(existsSync(join(dir, "missing"))).toBe(false);
  expect(await run(["restore", "changed"], target)).toMatchObject(refusal("broken at entry 2 "));
  const migrated = await run(["migrate", "--to", target.DATABASE_URL], { DATABASE_URL: "sqlite:changed" });
  expect(migrated).toMatchObject(refusal("broken at entry 2 "));

  expect(await run(["restore", "good"], target)).toMatchObject({ status: 0 });
});
