import { join } from "node:path";
import { pino } from "pino";
import { onTestFinished } from "vitest";
import { sandboxEnv } from "../../src/cli/sandbox-env.ts";
import { startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { readSettings } from "../../src/server/settings.ts";
import { startServer } from "../../src/server/start-server.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { Clock } from "../support/clock.ts";
import { directCast } from "../support/direct-clone.ts";
import { fetchDirectly } from "../support/direct-fetch.ts";
import { testDatabase } from "../support/test-database.ts";

/** A sandbox, and an App with recovery on, on the controlled clock. The App's is ahead of GitHub's by `skew.by`. */
export async function startTimed() {
  const dir = tempFolder();
  const dataDir = join(dir, "data");
  const database = await testDatabase(dir);
  const clock = new Clock();
  const skew = { by: 0 };
  const sandbox = await startSandbox({ dataDir, now: clock.now });
  onTestFinished(fetchDirectly(sandbox));
  const env = { ...sandboxEnv(sandbox, dataDir), DATABASE_URL: database.url, HOST: "127.0.0.1", PORT: "0" };
  const serve = async () => {
    const server = await startServer(readSettings(env), {
      log: pino({ level: "silent" }),
      now: () => clock.now() + skew.by,
    });
    sandbox.deliverTo(server.url);
    return server;
  };
  let app = await serve();
  onTestFinished(() => app.stop().then(sandbox.close).then(database.drop));
  const settle = async () => {
    for (let delivered = -1; delivered !== sandbox.webhooks.log.length; await sandbox.idle()) {
      await sandbox.idle();
      delivered = sandbox.webhooks.log.length;
      await app.idle();
    }
  };
  await settle();
  const act = () => settle().then(clock.tick);
  const cast = await directCast({ sandbox, repo: sandbox.repo, dir: join(dir, "clone"), settle: act, now: clock.now });
  return {
    ...cast,
    dir,
    env,
    sandbox,
    skew,
    settle,
    url: () => app.url,
    wait(milliseconds: number) {
      clock.advance(milliseconds);
      return settle();
    },
    /** `meanwhile` is called while no server runs. */
    async restartApp(meanwhile?: () => unknown) {
      await app.stop();
      await meanwhile?.();
      app = await serve();
    },
  };
}
