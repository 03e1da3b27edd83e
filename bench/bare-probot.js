import { once } from "node:events";
import { createServer } from "node:http";
import { createNodeMiddleware, createProbot } from "probot";

const middleware = await createNodeMiddleware((app) => app.on("pull_request", () => {}), { probot: createProbot() });
const server = createServer((request, response) => middleware(request, response)).listen(0, "127.0.0.1");
await once(server, "listening");
export const url = `http://127.0.0.1:${server.address().port}`;
console.log(`Listening on ${url}`);
