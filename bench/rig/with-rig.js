import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { sandboxEnv } from "../../dist/cli/sandbox-env.js";
import { createCast } from "../../dist/sandbox/script/create-cast.js";
import { BRIEF, CHECKOUT } from "../brief.js";
import { startChild } from "./start-child.js";

/** The App reads a thread again when two things happen within one of GitHub's whole seconds. People are slower. */
const BETWEEN_STEPS = BRIEF ? 0 : 1100;

/**
 * Gives `measure` a new sandbox and a new server, each in its own process. `prepare` can add to the sandbox's data.
 * The server is that of `checkout`, with further `settings` in its environment and `execArgv` for Node.
 */
export async function withRig(measure, { prepare, databaseUrl, checkout = CHECKOUT, settings, execArgv } = {}) {
  const dir = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  const [sandbox, server] = await Promise.all([
    startChild("sandbox-process.js"),
    startChild("server-process.js", execArgv),
  ]);
  try {
    const dataDir = join(dir, "data");
    if (prepare) {
      await sandbox.call("start", { dataDir });
      await sandbox.call("close");
      await prepare(dataDir);
    }
    const started = await sandbox.call("start", { dataDir });
    // A sweep would add its requests to whichever step it fell in.
    const env = {
      ...sandboxEnv(started, dataDir),
      HOST: "127.0.0.1",
      PORT: "0",
      LOG_LEVEL: "error",
      SWEEP_MINUTES: "0",
      ...(databaseUrl && { DATABASE_URL: databaseUrl }),
      ...settings,
    };
    const url = await server.call("start", env, checkout);
    await sandbox.call("deliverTo", url);
    /** Puts a new process in the server's place, with the same data and port. */
    const restart = async () => {
      await server.stop();
      Object.assign(server, await startChild("server-process.js", execArgv));
      await server.call("start", { ...env, PORT: new URL(url).port }, checkout);
      await settle();
    };
    const settle = async () => {
      let delivered;
      do {
        delivered = await sandbox.call("idle");
        await server.call("idle");
      } while ((await sandbox.call("idle")) !== delivered);
    };
    const rest = () => setTimeout(BETWEEN_STEPS).then(settle);
    /** The server's CPU milliseconds and requests, apart from minting tokens, for all that follows from `step`. */
    const cost = async (step) => {
      await rest();
      await sandbox.call("takeTraffic");
      const before = await server.call("usage");
      await step();
      await rest();
      const traffic = await sandbox.call("takeTraffic");
      const requests = traffic.filter(({ kind, what }) => kind !== "webhook" && !what.endsWith("/access_tokens"));
      return { cpu: (await server.call("usage")).cpu - before.cpu, requests: requests.length };
    };
    const cast = await createCast({ ...started, cloneDir: join(dir, "clone"), appUrl: () => url, settle });
    return await measure({ ...cast, ...started, env, url, sandbox, server, settle, rest, cost, restart });
  } finally {
    await server.stop();
    await sandbox.stop();
    rmSync(dir, { recursive: true, force: true, maxRetries: 3 });
  }
}
