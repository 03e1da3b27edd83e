import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { sql } from "kysely";
import { describe, expect, it, onTestFinished } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { postgresPool, SESSIONS } from "../../src/store/postgres/postgres-pool.ts";
import { POSTGRES, SESSION_POOLER, testDatabase } from "../support/test-database.ts";
import { approvedPull, checkBecomes, deploy, expectStatus } from "./deploy.ts";
import { type Relay, startRelay } from "./start-relay.ts";

/** The same database, reached in plain text over a network that the test can break. */
async function behindRelay(databaseUrl: string): Promise<{ relay: Relay; url: string }> {
  const url = new URL(databaseUrl);
  const relay = await startRelay(`${url.hostname}:${url.port || 5432}`);
  url.host = relay.host;
  url.searchParams.set("sslmode", "disable");
  return { relay, url: url.href };
}

async function emptyStore(): Promise<string> {
  const { url, drop } = await testDatabase("");
  onTestFinished(drop);
  await (await openStore(url, "alone")).close();
  return url;
}

describe.skipIf(!POSTGRES)("a connection to PostgreSQL that swallows a query and stays open", () => {
  it("makes the server not ready until it is destroyed, and the denial that it lost then counts", async () => {
    const deployment = await deploy();
    const { relay, url } = await behindRelay(deployment.databaseUrl);
    const server = await deployment.serve({ DATABASE_URL: url, SWEEP_MINUTES: "0" });
    const pull = await approvedPull(deployment);

    void relay.holdAt('insert into "deliveries"');
    const denying = deployment.reviewer.comment(pull, "/deny");

    await expectStatus(`${server.url}/readyz`, 503);
    await deployment.agent.deleteComment(await denying);
    await checkBecomes(pull, "failure", "denied");
    await expectStatus(`${server.url}/readyz`, 200);
    expect(await server.stop()).toMatchObject({ status: 0, stderr: "" });
  });

  it.each([
    ["listens for jobs", "LISTEN"],
    ["takes a job", "locked_by"],
  ])("is replaced where the queue's library %s", async (_use, text) => {
    const deployment = await deploy();
    const { relay, url } = await behindRelay(deployment.databaseUrl);
    await (await openStore(deployment.databaseUrl, "alone")).close();
    const swallowed = relay.holdAt(text);
    const server = await deployment.serve({ DATABASE_URL: url, SWEEP_MINUTES: "0" });
    await swallowed;

    await server.printed(/left a query unanswered/);

    await approvedPull(deployment);
    await expectStatus(`${server.url}/readyz`, 200);
    expect(await server.stop()).toMatchObject({ status: 0, stderr: "" });
  });

  it("is found out even while it only listens", async () => {
    const { relay, url } = await behindRelay(await emptyStore());
    const pool = await postgresPool(url, SESSIONS.server);
    const client = await pool.connect();
    onTestFinished(() => {
      client.release();
      return pool.end();
    });
    await client.query("listen jobs");

    void relay.holdAt("");

    expect(await new Promise((resolve) => client.once("error", resolve))).toMatchObject({
      message: expect.stringContaining("left a query unanswered"),
    });
  });

  it("is destroyed at a server's limit, as is one whose statement never ends", async () => {
    const { relay, url } = await behindRelay(await emptyStore());
    const pool = await postgresPool(url, { ...SESSIONS.server, limit: 2000 });
    onTestFinished(() => pool.end());
    void relay.holdAt("swallowed");

    await expect(pool.query("select 'swallowed'")).rejects.toThrow("left a query unanswered");
    await expect(pool.query("select pg_sleep(3600)")).rejects.toThrow(/unanswered|statement timeout/);

    expect((await pool.query("select 1 as one")).rows).toEqual([{ one: 1 }]);
  });

  it("ends a backup with the cause, while a long query that the server is at work on finishes", async () => {
    const { run, databaseUrl } = await deploy();
    await (await openStore(databaseUrl, "alone")).close();
    const { relay, url } = await behindRelay(databaseUrl);
    const { db, close } = await openStoreForReading(databaseUrl);
    onTestFinished(close);
    void relay.holdAt("fetch 200");

    const [backup, long] = await Promise.all([
      run(["backup", "monday.backup"], { DATABASE_URL: url }),
      sql`select pg_sleep(13)`.execute(db),
    ]);

    expect(backup).toMatchObject({ status: 1, stderr: expect.stringContaining("left a query unanswered") });
    expect(long.rows).toHaveLength(1);
  });
});

it.skipIf(!POSTGRES || !new URL(POSTGRES).password)(
  "uses PGPASSWORD from .env, and says so when there is no password",
  async () => {
    const deployment = await deploy();
    const { run, dir } = deployment;
    const url = new URL(deployment.databaseUrl);
    const password = decodeURIComponent(url.password);
    url.password = "";
    const env = { DATABASE_URL: url.href };
    expect(await run(["serve"], env)).toMatchObject({ status: 1, stderr: expect.stringContaining("PGPASSWORD") });

    writeFileSync(join(dir, ".env"), `PGPASSWORD=${password}\n`);
    await (await deployment.serve(env)).stop();

    const target = Object.assign(new URL(await deployment.newDatabase()), { password: "" }).href;
    for (const command of [["jobs"], ["backup", "monday.backup"], ["migrate", "--to", target]])
      expect(await run(command, env)).toMatchObject({ status: 0, stderr: "" });
  },
);

it.skipIf(!SESSION_POOLER)("serves, backs up and migrates behind PgBouncer in session mode", async () => {
  const deployment = await deploy();
  const pooled = (url: string): string => new URL(new URL(url).pathname, SESSION_POOLER).href;
  const env = { DATABASE_URL: pooled(deployment.databaseUrl) };
  const migrate = ["migrate", "--to", pooled(await deployment.newDatabase())];
  const server = await deployment.serve(env);
  await approvedPull(deployment);

  expect(await deployment.run(["backup", "monday.backup"], env)).toMatchObject({ status: 0 });
  expect(await deployment.run(migrate, env)).toMatchObject({ stderr: expect.stringContaining("A server is using") });
  await server.stop();
  expect(await deployment.run(migrate, env)).toMatchObject({ status: 0 });
});
