import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { slowHeapGrowth } from "../../dist/server/heap-growth.js";
import { answerCalls } from "./answer-calls.js";

let server;

const calls = {
  async start(env, checkout) {
    const load = (file) => import(pathToFileURL(join(checkout, "dist/server", file)));
    const [{ readSettings }, { startServer }] = await Promise.all(["settings.js", "start-server.js"].map(load));
    slowHeapGrowth();
    server = await startServer(readSettings(env));
    return server.url;
  },
  idle: () => server.idle(),
};

answerCalls(calls, () => server);
