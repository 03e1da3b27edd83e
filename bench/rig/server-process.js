import { slowHeapGrowth } from "../../dist/cli/long-running.js";
import { readSettings } from "../../dist/server/settings.js";
import { startServer } from "../../dist/server/start-server.js";
import { answerCalls } from "./answer-calls.js";

let server;

answerCalls({
  async start(env) {
    slowHeapGrowth();
    server = await startServer(readSettings(env));
    return server.url;
  },
  idle: () => server.idle(),
});
