import { join } from "node:path";
import Sqlite from "better-sqlite3";
import { expect, it, onTestFinished } from "vitest";
import { startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { readSettings } from "../../src/server/settings.ts";
import { startServer } from "../../src/server/start-server.ts";
import { openStore } from "../../src/store/database/open-store.ts";
import { Clock } from "../support/clock.ts";
import { directCast } from "../support/direct-clone.ts";
import { POSTGRES } from "../support/test-database.ts";
import { approvedProposal, expectCheck, story } from "../support/world.ts";
import { HISTORY, releasedFiles } from "../upgrade/released.ts";
import { deploy } from "./deploy.ts";

it("reads every green pull request again at the first start after an upgrade, with sweeps off", async () => {
  const { dir, env } = releasedFiles();
  const { now } = new Clock(Date.parse(HISTORY.stopped) + 600_000);
  const sandbox = await startSandbox({ dataDir: join(dir, "data"), now });
  onTestFinished(sandbox.close);
  const own = { HOST: "127.0.0.1", PORT: "0", SWEEP_MINUTES: "0", LOG_LEVEL: "silent" };
  const greens = HISTORY.repositories.flatMap(({ name, proposals }) =>
    proposals
      .filter(({ kind, conclusion }) => kind === "pull request" && conclusion === "success")
      .map((left) => ({ ...left, repo: `acme/${name}` })),
  );
  expect(new Set(greens.map(({ state }) => state))).toEqual(new Set(["approved", "ungoverned"]));
  sandbox.webhooks.hold();
  const checks = [];
  for (const { repo, number, head } of greens) {
    const { actions, maintainer } = await directCast({
      sandbox,
      repo,
      dir: join(dir, "clone"),
      settle: async () => {},
    });
    // Only a pass over the pull request can notice this.
    await maintainer.send("PATCH", `/pulls/${number}`, { state: "closed" });
    checks.push(async () => (await actions.issue(number).checksOn(head, "countersign")).at(-1)?.conclusion);
  }
  sandbox.webhooks.release(() => []);

  const server = await startServer(readSettings({ ...sandbox.env, ...env, ...own }), { now });
  await server.idle().finally(server.stop);

  for (const conclusion of checks) expect(await conclusion()).toBe("failure");
});

story("does not read them again at a later start", async ({ world }) => {
  const { pull } = await approvedProposal(world);
  await world.unannounced(
    () => world.agent.close(pull),
    () => [],
  );

  await world.restartApp();
  await world.settle();

  await expectCheck(pull, "success", "authorized");
});

it.skipIf(POSTGRES)("says what to do when another program has the database locked", async () => {
  const { databaseUrl, run } = await deploy();
  await (await openStore(databaseUrl)).close();
  const other = new Sqlite(databaseUrl.replace("sqlite:", "")).exec("begin immediate");

  const { status, stderr } = await run(["serve"]).finally(() => other.close());

  expect(status).toBe(1);
  expect(stderr).toMatch(/^countersign: The database .* is locked\. Another program has a transaction open.*\n$/);
});
