import { once } from "node:events";
import { createServer } from "node:http";
import { createNodeMiddleware, createProbot } from "probot";
import { answerCalls } from "./answer-calls.js";

answerCalls({
  async start(env) {
    const probot = createProbot({ env });
    const middleware = await createNodeMiddleware((app) => app.on("pull_request", () => {}), { probot });
    const server = createServer((request, response) => middleware(request, response)).listen(0, "127.0.0.1");
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}`;
  },
});
