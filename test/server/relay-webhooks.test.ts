import { EventEmitter, once } from "node:events";
import { text } from "node:stream/consumers";
import { pino } from "pino";
import { expect, it } from "vitest";
import { relayWebhooks } from "../../src/server/webhooks/relay-webhooks.ts";
import { listen } from "./listen.ts";

const log = pino({ level: "silent" });

it("forwards a channel's deliveries with their signatures, past any junk, until it is stopped", async () => {
  const seen = new EventEmitter();
  const subscribed = once(seen, "subscribed");
  const source = await listen((_request, response) => {
    response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
    seen.emit("subscribed", response);
  });
  const target = await listen(async (request, response) => {
    seen.emit("delivered", request.url, request.headers["x-hub-signature-256"], await text(request));
    response.end();
  });

  const stop = await relayWebhooks(source, `${target}/hook`, log);
  const [channel] = await subscribed;
  const headers = { "x-github-delivery": "1", "x-github-event": "ping", "x-hub-signature-256": "sha256=abc" };
  channel.write("data: not JSON\n\ndata: {}\n\n");
  channel.write(`data: ${JSON.stringify({ ...headers, query: { added: "1" }, body: { zen: "ok" } })}\n\n`);
  expect(await once(seen, "delivered")).toEqual(["/hook", "sha256=abc", '{"zen":"ok"}']);

  await Promise.all([once(channel, "close"), stop()]);
});

it("names the setting when the channel cannot be opened", async () => {
  const source = await listen((_request, response) => response.writeHead(404).end());
  await expect(relayWebhooks(source, source, log)).rejects.toThrow(/404[\s\S]*WEBHOOK_PROXY_URL/);
});

it.each([
  ["503", 503, "text/plain"],
  ["204", 204, "text/event-stream"],
  ["a page of HTML", 200, "text/html"],
])("connects again after smee answers a reconnection with %s", async (_answer, status, type) => {
  const headers = { "x-github-delivery": "1", "x-github-event": "ping", "x-hub-signature-256": "sha256=abc" };
  const stream = { "content-type": "text/event-stream" };
  let connections = 0;
  const source = await listen((_request, response) => {
    connections += 1;
    if (connections === 1) response.writeHead(200, stream).end();
    else if (connections === 2) response.writeHead(status, { "content-type": type }).end();
    else response.writeHead(200, stream).write(`data: ${JSON.stringify({ ...headers, body: { zen: "back" } })}\n\n`);
  });
  const seen = new EventEmitter();
  const target = await listen(async (request, response) => {
    seen.emit("delivered", await text(request));
    response.end();
  });

  const stop = await relayWebhooks(source, target, log);

  expect(await once(seen, "delivered")).toEqual(['{"zen":"back"}']);
  await stop();
  expect(connections).toBe(3);
});

it("stops while smee leaves a reconnection unanswered", async () => {
  const seen = new EventEmitter();
  let connections = 0;
  const source = await listen((_request, response) => {
    if (++connections === 1) response.writeHead(200, { "content-type": "text/event-stream" }).end();
    else seen.emit("asked", response);
  });
  const stop = await relayWebhooks(source, source, log);
  const [unanswered] = await once(seen, "asked");

  await Promise.all([once(unanswered, "close"), stop()]);

  expect(connections).toBe(2);
});
