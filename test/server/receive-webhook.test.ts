import { createHmac } from "node:crypto";
import { once } from "node:events";
import { type OutgoingHttpHeaders, request } from "node:http";
import { pino } from "pino";
import { Probot } from "probot";
import { afterEach, expect, it, vi } from "vitest";
import { z } from "zod";
import { MAX_BODY_BYTES, receiveWebhook } from "../../src/server/webhooks/receive-webhook.ts";
import { listen } from "./listen.ts";

const sign = (body: string, secret = "s3cret") => `sha256=${createHmac("sha256", secret).update(body).digest("hex")}`;
const headersFor = (body: string) => ({
  "content-type": "application/json",
  "x-github-delivery": "guid-1",
  "x-github-event": "push",
  "x-hub-signature-256": sign(body),
});
afterEach(() => vi.useRealTimers());

async function start(handle: (payload: unknown) => unknown = () => {}) {
  const logged: string[] = [];
  const log = pino({ level: "debug" }, { write: (line) => logged.push(line) });
  const probot = new Probot({ githubToken: "unused", secret: "s3cret", log });
  const handler = vi.fn(async ({ payload }) => handle(payload));
  probot.onAny(handler);
  const onBadSignature = vi.fn();
  const receive = vi.fn(receiveWebhook(probot, { secret: "s3cret", onBadSignature }));
  const url = await listen(receive);
  const post = async (body: string, headers: Record<string, string> = {}) => {
    const response = await fetch(url, { method: "POST", body, headers: { ...headersFor(body), ...headers } });
    return { status: response.status, text: await response.text() };
  };
  const open = (headers: OutgoingHttpHeaders) =>
    request(url, { method: "POST", headers: { ...headersFor(""), ...headers } }).on("error", () => {});
  return { url, post, open, receive, handler, onBadSignature, logged };
}

it("hands a signed delivery to the App", async () => {
  const { post, handler } = await start();
  const answer = await post('{"ref": "é😀"}', { "content-type": "Application/JSON; charset=utf-8" });
  expect(answer.status).toBe(202);
  expect(handler.mock.calls).toMatchObject([[{ id: "guid-1", name: "push", payload: { ref: "é😀" } }]]);
});

it("does not answer until the handler has finished, however long that takes", async () => {
  let finish = () => {};
  const { open, receive, handler } = await start(() => new Promise<void>((resolve) => (finish = resolve)));
  vi.useFakeTimers({ toFake: ["setTimeout"] });
  const sent = open({ "x-hub-signature-256": sign("{}") }).end("{}");
  await vi.waitFor(() => expect(handler).toHaveBeenCalled(), { timeout: 60_000 });
  await vi.advanceTimersByTimeAsync(60_000);
  expect(receive.mock.calls[0]?.[1].headersSent).toBe(false);
  finish();
  expect((await once(sent, "response"))[0].statusCode).toBe(202);
});

it.each([
  ["no id", "{}", { "x-github-delivery": "" }, 400, "x-github-delivery"],
  ["no event", "{}", { "x-github-event": "" }, 400, "x-github-event"],
  ["no signature", "{}", { "x-hub-signature-256": "" }, 400, "x-hub-signature-256"],
  ["a form", "{}", { "content-type": "application/x-www-form-urlencoded" }, 415, "application/json"],
  ["another secret", "{}", { "x-hub-signature-256": sign("{}", "other") }, 401, "WEBHOOK_SECRET"],
  ["a malformed signature", "{}", { "x-hub-signature-256": "sha256=é" }, 401, "signature"],
  ["unsigned broken JSON", "{", { "x-hub-signature-256": sign("{}") }, 401, "signature"],
  ["an unsigned ping", "{}", { "x-github-event": "ping", "x-hub-signature-256": sign("x") }, 401, "signature"],
  ["broken JSON", "{", {}, 400, "not valid JSON"],
  ["an empty body", "", {}, 400, "empty"],
  ["null", "null", {}, 400, "JSON object"],
  ["an array", "[]", {}, 400, "JSON object"],
  ["a string", '"x"', {}, 400, "JSON object"],
  ["a ping", "{}", { "x-github-event": "ping" }, 200, "pong"],
  ["an unused event", "{}", { "x-github-event": "star" }, 200, "Ignored"],
  ["an event named like a hook", "{}", { "x-github-event": "error" }, 200, "Ignored"],
])("answers %s without troubling the App", async (_name, body, headers, status, text) => {
  const { post, handler, onBadSignature } = await start();
  expect(await post(body, headers)).toEqual({ status, text: expect.stringContaining(text) });
  expect(handler).not.toHaveBeenCalled();
  expect(onBadSignature.mock.calls).toEqual(status === 401 ? [["guid-1"]] : []);
});

it("takes only POST", async () => {
  const response = await fetch((await start()).url);
  expect([response.status, response.headers.get("allow")]).toEqual([405, "POST"]);
});

it("takes a body of exactly the cap, and refuses one byte more", async () => {
  const { post } = await start();
  expect((await post("{}".padEnd(MAX_BODY_BYTES))).status).toBe(202);
  expect((await post("{}".padEnd(MAX_BODY_BYTES + 1))).status).toBe(413);
});

it("refuses an announced size before any of the body is sent", async () => {
  const sent = (await start()).open({ "content-length": MAX_BODY_BYTES + 1 });
  sent.flushHeaders();
  expect((await once(sent, "response"))[0].statusCode).toBe(413);
});

it("refuses a stream that passes the cap before it ends", async () => {
  const sent = (await start()).open({});
  sent.write(Buffer.alloc(MAX_BODY_BYTES + 1));
  expect((await once(sent, "response"))[0].statusCode).toBe(413);
});

it("outlives a sender that hangs up", async () => {
  const { open, receive, handler } = await start();
  const sent = open({ "content-length": 100 });
  sent.write("{");
  await vi.waitFor(() => expect(receive).toHaveBeenCalled(), { timeout: 60_000 });
  sent.destroy();
  await expect(receive.mock.results[0]?.value).resolves.toBeUndefined();
  expect(handler).not.toHaveBeenCalled();
});

it("names the field that the App could not read", async () => {
  const { post } = await start((payload) => z.object({ repository: z.object({ id: z.number() }) }).parse(payload));
  expect(await post('{"repository": {}}')).toEqual({ status: 400, text: expect.stringContaining("repository.id") });
});

it("answers 503 to any other failure, and keeps the error from the sender and the payload from the log", async () => {
  const { post, logged } = await start(() => Promise.reject(new Error("disk is full")));
  expect(await post('{"body": "private words"}')).toEqual({ status: 503, text: expect.not.stringContaining("disk") });
  expect(logged.join("")).toContain("disk is full");
  expect(logged.join("")).not.toContain("private words");
});
