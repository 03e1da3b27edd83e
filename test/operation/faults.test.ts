import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { openStoreForReading } from "../../src/store/database/open-for-commands.ts";
import { POSTGRES } from "../support/test-database.ts";
import { approvedPull, checkBecomes, type Deployment, deploy, eventually, expectStatus } from "./deploy.ts";
import { startRelay } from "./start-relay.ts";

const NO_RECOVERY = { SWEEP_MINUTES: "0" };
const lastStatus = ({ sandbox }: Deployment) =>
  sandbox.webhooks.log.findLast(({ event }) => event === "issue_comment")?.status;

it("a delivery that was answered outlives kill -9, in the middle of its job", async () => {
  const deployment = await deploy();
  const { sandbox, serve, agent, reviewer } = deployment;
  const relay = await startRelay(sandbox.env.GHE_HOST as string);
  const first = await serve({ ...NO_RECOVERY, GHE_HOST: relay.host });
  const pull = await approvedPull(deployment);
  const reading = relay.holdAt("pullRequest(number");
  const denial = await reviewer.comment(pull, "/deny");
  expect(lastStatus(deployment)).toBe(202);
  await reading;

  await first.stop("SIGKILL");
  await agent.deleteComment(denial);
  await serve(NO_RECOVERY);

  await checkBecomes(pull, "failure", "denied");
});

it("finishes the job under way at SIGTERM, takes no more deliveries, and exits with 0", async () => {
  const { sandbox, serve, agent, databaseUrl } = await deploy();
  const relay = await startRelay(sandbox.env.GHE_HOST as string);
  const server = await serve({ ...NO_RECOVERY, GHE_HOST: relay.host });
  const publishing = relay.holdAt("/check-runs");
  await agent.propose("work", { "src/a.ts": "a\n" });
  const release = await publishing;

  const stopped = server.stop("SIGTERM");
  await eventually(() => expect(fetch(`${server.url}/readyz`)).rejects.toThrow());
  release();

  expect(await stopped).toMatchObject({ status: 0, stderr: "" });
  // A later pass may have queued the job again, so it is the record of its result that shows that it finished.
  const { db, close } = await openStoreForReading(databaseUrl);
  const checks = await db.selectFrom("checks").select("fingerprint").execute().finally(close);
  expect(checks).toEqual([{ fingerprint: expect.any(String) }]);
});

it("reports its health and metrics, and names no repository or secret there or in its log", async () => {
  const deployment = await deploy();
  const server = await deployment.serve({ LOG_LEVEL: "trace" });
  await approvedPull(deployment);
  for (const path of ["/healthz", "/readyz"]) await expectStatus(server.url + path, 200);

  const metrics = await (await fetch(`${server.url}/metrics`)).text();
  expect(metrics).toMatch(/^countersign_queue_age_seconds \d/m);
  expect(metrics).toMatch(/^countersign_verdict_latency_seconds_count [1-9]/m);
  expect(metrics).toMatch(/^countersign_rate_limit_remaining\{installation="7001",resource="core"\} 14\d{3}$/m);
  expect(metrics).toMatch(/^countersign_deliveries_total\{status="202"\} [1-9]/m);
  expect(metrics).not.toContain("acme");

  const { stdout } = await server.stop();
  for (const line of stdout.trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("msg");
  const { WEBHOOK_SECRET, PRIVATE_KEY } = deployment.sandbox.env;
  for (const secret of [WEBHOOK_SECRET, PRIVATE_KEY?.split("\n")[1], "ghs_", "eyJhbGci"])
    expect(stdout).not.toContain(secret);
});

it("refuses a second server on one SQLite file, and leaves the first alone", async () => {
  const deployment = await deploy();
  const env = { DATABASE_URL: `sqlite:${join(deployment.dir, "one.db")}` };
  await deployment.serve(env);

  const second = await deployment.run(["serve"], env);

  expect(second).toMatchObject({ status: 1, stderr: expect.stringMatching(/^countersign: Another server is using /) });
  await approvedPull(deployment);
});

it.skipIf(spawnSync("prlimit", ["--version"]).status !== 0)(
  "refuses deliveries while no file can grow, and fetches them afterwards",
  async () => {
    const deployment = await deploy();
    const server = await deployment.serve({
      DATABASE_URL: `sqlite:${join(deployment.dir, "full.db")}`,
      SWEEP_MINUTES: "1",
    });
    const pull = await approvedPull(deployment);
    const limitFiles = (bytes: string) => execFileSync("prlimit", [`--pid=${server.child.pid}`, `--fsize=${bytes}:`]);

    limitFiles("0");
    await deployment.agent.deleteComment(await deployment.reviewer.comment(pull, "/deny"));
    expect(lastStatus(deployment)).toBe(503);
    await expectStatus(`${server.url}/readyz`, 503);
    await expectStatus(`${server.url}/healthz`, 200);

    limitFiles("unlimited");
    await expectStatus(`${server.url}/readyz`, 200);
    await checkBecomes(pull, "failure", "denied");
  },
);

describe.skipIf(!POSTGRES)("on PostgreSQL", () => {
  it("refuses deliveries while the database is away, fetches them afterwards, and logs no password", async () => {
    const deployment = await deploy();
    const url = new URL(deployment.databaseUrl);
    const relay = await startRelay(`${url.hostname}:${url.port || 5432}`);
    url.host = relay.host;
    url.password ||= "not-to-be-logged";
    const env = { DATABASE_URL: url.href, SWEEP_MINUTES: "1" };
    const server = await deployment.serve(env);
    const pull = await approvedPull(deployment);

    relay.cut();
    await deployment.agent.deleteComment(await deployment.reviewer.comment(pull, "/deny"));
    expect(lastStatus(deployment)).toBe(503);
    await expectStatus(`${server.url}/readyz`, 503);
    expect(await (await fetch(`${server.url}/metrics`)).text()).toContain("countersign_database_up 0");
    const another = await deployment.run(["serve"], env);
    expect(another).toMatchObject({ status: 1, stderr: expect.stringContaining("cannot be opened") });

    relay.mend();
    await expectStatus(`${server.url}/readyz`, 200);
    await checkBecomes(pull, "failure", "denied");
    const { status, stdout, stderr } = await server.stop();
    expect(status).toBe(0);
    expect(stdout + stderr + another.stderr).not.toContain(url.password);
  });

  it.each([
    ["wakes", "SIGCONT"],
    ["dies", "SIGKILL"],
  ] as const)("takes away a late green from a replica that stalls and then %s", async (_fate, signal) => {
    const { sandbox, serve, run, agent, reviewer } = await deploy();
    const relay = await startRelay(sandbox.env.GHE_HOST as string);
    const stalling = await serve({ ...NO_RECOVERY, GHE_HOST: relay.host });
    const pull = await agent.propose("work", { "src/a.ts": "a\n" });
    await checkBecomes(pull, "action_required", "approval-needed");
    const publishing = relay.holdAt("/check-runs");
    await reviewer.approve(pull);
    const postGreen = await publishing;
    stalling.child.kill("SIGSTOP");
    await serve(NO_RECOVERY);
    await reviewer.comment(pull, "/deny");
    await checkBecomes(pull, "failure", "denied");
    await eventually(async () => expect((await run(["jobs", "--json"])).stdout).not.toContain("/check/"));

    sandbox.webhooks.hold();
    postGreen();
    await checkBecomes(pull, "success", "authorized");
    stalling.child.kill(signal);
    // The replica that wakes must notice by itself. For one that died, GitHub's webhook is all there is.
    sandbox.webhooks.release((held) => (signal === "SIGKILL" ? held : []));

    await checkBecomes(pull, "failure", "denied");
  });
});
