import { once } from "node:events";
import { join } from "node:path";
import { destination, pino } from "pino";
import { type Sandbox, type SandboxOptions, startSandbox } from "../sandbox/start-sandbox.ts";
import { readSettings } from "../server/settings.ts";
import { type RunningServer, startServer } from "../server/start-server.ts";
import { sandboxEnv } from "./sandbox-env.ts";

/** `now` is the clock of the App too. */
export interface SandboxWithAppOptions extends Omit<SandboxOptions, "appUrl"> {
  /** Variables for the App, over those that the sandbox gives it. */
  env?: Record<string, string>;
}

export interface SandboxWithApp {
  sandbox: Sandbox;
  env: Record<string, string>;
  /** It changes when the App is restarted. */
  appUrl(): string;
  /** Resolves when every webhook has been delivered and the App has nothing left to do. */
  settle(): Promise<void>;
  /** Stops the App, and starts another on the same database. */
  restartApp(): Promise<void>;
  recover: RunningServer["recover"];
  close(): Promise<void>;
}

/** A sandbox, and the real App in this process. The App logs to `app.log` in the data folder. */
export async function startSandboxWithApp(options: SandboxWithAppOptions): Promise<SandboxWithApp> {
  const { dataDir, port, from, now } = options;
  const sandbox = await startSandbox({ dataDir, port, from, now });
  const env = { ...sandboxEnv(sandbox, dataDir), ...options.env };
  const logFile = destination({ dest: join(dataDir, "app.log"), sync: true });
  const log = pino(logFile);

  const startApp = async (): Promise<RunningServer> => {
    const started = await startServer(readSettings({ ...env, HOST: "127.0.0.1", PORT: "0" }), { log, now });
    sandbox.deliverTo(started.url);
    return started;
  };
  const closeRest = async (): Promise<void> => {
    await sandbox.close();
    logFile.end();
    await once(logFile, "close");
  };
  let app = await startApp().catch(async (error: unknown) => {
    await closeRest();
    throw error;
  });

  // Whoever counts the App's requests from here on should not see those of its first sweep.
  await app.idle();

  return {
    sandbox,
    env: { ...env, COUNTERSIGN_URL: app.url },
    appUrl: () => app.url,
    recover: () => app.recover(),
    async settle() {
      // What the App publishes causes more webhooks, so one quiet round is needed on both sides.
      let delivered: number;
      do {
        await sandbox.idle();
        delivered = sandbox.webhooks.log.length;
        await app.idle();
        await sandbox.idle();
      } while (sandbox.webhooks.log.length !== delivered);
    },
    async restartApp() {
      await app.stop();
      app = await startApp();
    },
    async close() {
      await app.stop();
      await closeRest();
    },
  };
}
