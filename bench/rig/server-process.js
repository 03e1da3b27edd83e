import { existsSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { answerCalls } from "./answer-calls.js";

let server;

const calls = {
  async start(env, checkout) {
    const load = (file) => import(pathToFileURL(join(checkout, "dist/server", file)));
    const [{ readSettings }, { startServer }] = await Promise.all(["settings.js", "start-server.js"].map(load));
    // As that checkout's `serve` does. 0.1.0 leaves its heap to V8.
    if (existsSync(join(checkout, "dist/server/heap-growth.js"))) (await load("heap-growth.js")).slowHeapGrowth();
    server = await startServer(readSettings(env));
    return server.url;
  },
  idle: () => server.idle(),
};

answerCalls(calls, () => server);
