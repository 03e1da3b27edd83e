import { once } from "node:events";
import { createServer } from "node:http";
import { createNodeMiddleware, Probot } from "probot";
import { answerCalls } from "./answer-calls.js";

answerCalls({
  async start({ APP_ID, PRIVATE_KEY, WEBHOOK_SECRET, GHE_HOST }) {
    const probot = new Probot({
      appId: APP_ID,
      privateKey: PRIVATE_KEY,
      secret: WEBHOOK_SECRET,
      baseUrl: `http://${GHE_HOST}/api/v3`,
      logLevel: "warn",
    });
    const middleware = await createNodeMiddleware((app) => app.on("pull_request", () => {}), { probot });
    const server = createServer(middleware).listen(0, "127.0.0.1");
    await once(server, "listening");
    return `http://127.0.0.1:${server.address().port}`;
  },
});
