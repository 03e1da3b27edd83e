import { resolve } from "node:path";
import { UserError } from "../../core/errors.ts";
import { slowHeapGrowth } from "../../server/heap-growth.ts";
import {
  type Environment,
  hasCredentials,
  readSettings,
  readSiteSettings,
  withEnvFile,
} from "../../server/settings.ts";
import { stopSignal } from "../long-running.ts";

/** Kubernetes kills a process 30 seconds after asking it to stop. */
const STOP_WITHIN = 25_000;

export async function serve(): Promise<void> {
  const envFile = resolve(".env");
  const env = withEnvFile(envFile, process.env);
  const settings = readSettings(hasCredentials(env) ? env : { ...env, ...(await setUp(env, envFile)) });

  slowHeapGrowth();
  const { startServer } = await import("../../server/start-server.ts");
  const stopped = stopSignal();
  const server = await startServer(settings);
  await stopped;
  setTimeout(() => {
    console.error("countersign: Gave up waiting for GitHub or the database. Unfinished jobs stay in the queue.");
    process.exit(1);
  }, STOP_WITHIN).unref();
  await server.stop();
}

async function setUp(env: Environment, envFile: string): Promise<Environment> {
  if (env.NODE_ENV === "production") {
    throw new UserError(
      "No App is configured, and setup does not run with NODE_ENV=production. " +
        "Set APP_ID, WEBHOOK_SECRET, and PRIVATE_KEY or PRIVATE_KEY_PATH. " +
        "To get them, run `countersign serve` once on your own computer.",
    );
  }
  const { startSetup } = await import("../../server/setup/start-setup.ts");
  const setup = await startSetup({ site: readSiteSettings(env), organization: env.GH_ORG, envFile });
  console.log(`No GitHub App is configured yet. To create one, open this link, which is for you alone:

  ${setup.url}

If you have an App already, set APP_ID, PRIVATE_KEY and WEBHOOK_SECRET.
To try Countersign without GitHub, run \`countersign sandbox\`.`);
  const { variables, installUrl } = await setup.done;
  console.log(`\nThe App's credentials are in ${envFile}. Install it on your repositories:\n\n  ${installUrl}\n`);
  return variables;
}
