import { createHmac } from "node:crypto";
import { once } from "node:events";
import { appendFileSync } from "node:fs";
import { createServer, type IncomingHttpHeaders } from "node:http";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { scheduler } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { type Exchange, startSandbox } from "../../src/sandbox/start-sandbox.ts";
import { checkSchemas } from "../support/github-schemas.ts";
import { appJwt, openSandbox, temporaryFolder } from "./open-sandbox.ts";

async function startReceiver(status: number, beforeAnswer?: () => Promise<void>) {
  const received: { path?: string; headers: IncomingHttpHeaders; body: string }[] = [];
  const server = createServer(async (request, response) => {
    received.push({ path: request.url, headers: request.headers, body: await text(request) });
    await beforeAnswer?.();
    response.writeHead(status).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return { appUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, received };
}

test("webhooks are signed, and held ones can be dropped, repeated and reordered", async () => {
  const { appUrl, received } = await startReceiver(202);
  const { sandbox, ok } = await openSandbox({ appUrl });
  sandbox.webhooks.hold();
  for (const title of ["a", "b", "c"]) await ok("reviewer", "POST issues", { title });
  await sandbox.idle();
  expect(received).toEqual([]);
  sandbox.webhooks.release((held) => [...held.slice(2), ...held.slice(0, 1), ...held.slice(2)]);
  await ok("reviewer", "POST issues", { title: "d" });
  await sandbox.idle();

  expect(received.map(({ body }) => JSON.parse(body).issue.title)).toEqual(["c", "a", "c", "d"]);
  expect(new Set(received.map(({ headers }) => headers["x-github-delivery"])).size).toBe(3);
  for (const { path, headers, body } of received) {
    const signature = createHmac("sha256", sandbox.env.WEBHOOK_SECRET ?? "")
      .update(body)
      .digest("hex");
    expect(path).toBe("/api/github/webhooks");
    expect(headers).toMatchObject({ "x-github-event": "issues", "x-hub-signature-256": `sha256=${signature}` });
  }
});

test("a failed delivery is listed under an id above 2^53, and is sent again only on request", async () => {
  let now = Date.now();
  const { appUrl, received } = await startReceiver(500);
  const { sandbox, ok, request, jwt } = await openSandbox({ appUrl, now: () => now });
  await ok("reviewer", "POST issues", { title: "a" });
  await sandbox.idle();
  const list = await request(jwt, "GET /app/hook/deliveries");
  expect(list.body).toMatchObject([{ status_code: 500, redelivery: false, event: "issues" }]);
  const id = /"id":(\d+)/.exec(list.text)?.[1];
  expect((await request(jwt, `GET /app/hook/deliveries/${list.body[0].id}`)).status).toBe(404);
  expect((await ok(jwt, `GET /app/hook/deliveries/${id}`)).request.payload.issue.title).toBe("a");
  await ok(jwt, `POST /app/hook/deliveries/${id}/attempts`);
  await sandbox.idle();
  expect(received.map(({ headers }) => headers["x-github-delivery"])).toEqual([list.body[0].guid, list.body[0].guid]);
  now += 4 * 24 * 3_600_000;
  expect(await ok(jwt, "GET /app/hook/deliveries")).toEqual([]);
});

test("a dropped delivery is listed as failed and can be sent again, unless it left no trace", async () => {
  const { appUrl, received } = await startReceiver(202);
  const { sandbox, ok, request, jwt } = await openSandbox({ appUrl });
  sandbox.webhooks.hold();
  for (const title of ["lost", "vanished", "sent"]) await ok("reviewer", "POST issues", { title });
  sandbox.webhooks.release((held) => held.slice(2), { traceless: ({ payload }) => payload.issue.title === "vanished" });
  await sandbox.idle();
  const first = await request(jwt, "GET /app/hook/deliveries?per_page=1");
  const second = await request(jwt, `GET ${/<(.*)>; rel="next"/.exec(first.headers.get("link") ?? "")?.[1]}`);
  expect([...first.body, ...second.body]).toMatchObject([{ status: "OK" }, { status_code: 0, installation_id: 7001 }]);
  expect(second.headers.get("link")).toBeNull();
  await ok(jwt, `POST /app/hook/deliveries/${/"id":(\d+)/.exec(second.text)?.[1]}/attempts`);
  await sandbox.idle();
  expect(received.map(({ body }) => JSON.parse(body).issue.title)).toEqual(["sent", "lost"]);
});

test("deliveries can go out together, to several URLs in turn", async () => {
  const waiting: (() => void)[] = [];
  const answerWhenAllArrived = (): Promise<void> =>
    new Promise((resolve) => {
      if (waiting.push(resolve) === 4) for (const answer of waiting) answer();
    });
  const receivers = await Promise.all([1, 2].map(() => startReceiver(202, answerWhenAllArrived)));
  const { sandbox, ok } = await openSandbox();
  sandbox.deliverTo(
    receivers.map(({ appUrl }) => appUrl),
    { concurrency: 4 },
  );
  sandbox.webhooks.hold();
  for (const title of "abcd") await ok("reviewer", "POST issues", { title });
  sandbox.webhooks.release();
  await sandbox.idle();
  expect(sandbox.webhooks.log.map(({ status }) => status)).toEqual([202, 202, 202, 202]);
  expect(receivers.map(({ received }) => received.length)).toEqual([2, 2]);
});

test("a fault hits the App alone, before or after the effect", async () => {
  const { sandbox, ok, request, get, app } = await openSandbox();
  await ok("reviewer", "POST issues", { title: "Task" });
  sandbox.requests.length = 0;
  const comment = (token: string, body: string) => request(token, "POST issues/1/comments", { body });
  const remove = sandbox.fail(({ method }) => method === "POST", { status: 429, headers: { "retry-after": "7" } });
  expect((await comment(app, "refused")).headers.get("retry-after")).toBe("7");
  expect((await comment("reviewer", "person")).status).toBe(201);
  remove();
  sandbox.fail(({ path }) => path.endsWith("/comments"), { status: 502, after: true, times: 1 });
  expect([(await comment(app, "unanswered")).status, (await comment(app, "answered")).status]).toEqual([502, 201]);
  expect(await get("issues/1/comments")).toMatchObject([
    { body: "person" },
    { body: "unanswered" },
    { body: "answered" },
  ]);
  expect(await get("/_sandbox/requests")).toEqual(
    Array(3).fill({ method: "POST", path: "/repos/acme/app/issues/1/comments" }),
  );
});

test("latency holds back the App's requests and nobody else's", async () => {
  const { sandbox, ok, app } = await openSandbox();
  await ok("reviewer", "POST /_sandbox/latency", { ms: 50 });
  expect(sandbox.latency).toBe(50);
  const waited = vi.spyOn(scheduler, "wait").mockResolvedValue();
  await ok("reviewer", "GET pulls");
  await ok(app, "GET pulls");
  sandbox.latency = 0;
  await ok(app, "GET pulls");
  expect(waited.mock.calls).toEqual([[25], [25]]);
});

test("the webhook's settings show its URL and hide its secret", async () => {
  const { appUrl } = await startReceiver(202);
  const { ok, jwt } = await openSandbox({ appUrl });
  expect(await ok(jwt, "GET /app/hook/config")).toMatchObject({
    url: `${appUrl}/api/github/webhooks`,
    secret: "********",
  });
});

test("each credential works only where GitHub takes it", async () => {
  const { sandbox, ok, request, jwt, app } = await openSandbox();
  expect((await ok(jwt, "GET /app")).slug).toBe("countersign");
  expect((await ok("reviewer", "GET /user")).login).toBe("reviewer");
  expect(await ok(app, "GET /users/countersign%5Bbot%5D")).toMatchObject({ type: "Bot" });
  for (const [token, route] of [
    [app, "GET /app"],
    [jwt, "GET pulls"],
    [appJwt(sandbox, { exp: 1 }), "GET /app"],
    [appJwt(sandbox, { iss: "1" }), "GET /app"],
    [`${jwt.slice(0, -8)}AAAAAAAA`, "GET /app"],
    [`${app}0`, "GET pulls"],
    ["countersign[bot]", "GET pulls"],
    [undefined, "POST issues"],
  ] as const) {
    expect((await request(token, route)).status, route).toBe(401);
  }
});

test("unknown routes get 501, and broken requests 400", async () => {
  const { sandbox, request } = await openSandbox();
  expect((await request("reviewer", "GET releases")).status).toBe(501);
  expect((await request("reviewer", "GET /users/%ff")).status).toBe(400);
  expect((await fetch(`${sandbox.api}/repos/acme/app/issues`, { method: "POST", body: "{" })).status).toBe(400);
});

test("a restart keeps the keys, the threads and the id counters, even after a torn write", async () => {
  const before = await openSandbox();
  const pull = await before.propose("topic", { "a.txt": "one\n" });
  await before.ok(before.app, "POST check-runs", { name: "test", head_sha: pull.head.sha });
  const deleted = await before.ok("reviewer", "POST issues/1/comments", { body: "gone" });
  await before.ok("reviewer", `DELETE issues/comments/${deleted.id}`);
  await before.sandbox.close();
  appendFileSync(join(before.dataDir, "journal.jsonl"), '["comments",{"id');

  const { sandbox, ok, get } = await openSandbox({ dataDir: before.dataDir });
  expect(sandbox.env).toEqual({ ...before.sandbox.env, GHE_HOST: sandbox.env.GHE_HOST });
  expect((await ok(before.app, "GET pulls/1")).head.sha).toBe(pull.head.sha);
  expect((await get("commits/topic/check-runs")).total_count).toBe(1);
  await ok("reviewer", "POST issues/1/comments", { body: "new" });
  expect(await get("issues/1/comments")).toMatchObject([{ id: deleted.id + 1 }]);
});

test("a start from something that is no repository says so", async () => {
  await expect(startSandbox({ dataDir: temporaryFolder(), from: temporaryFolder() })).rejects.toThrow(
    /git clone failed/,
  );
});

test("the schema check notices each kind of violation", () => {
  const call = {
    kind: "rest",
    byApp: true,
    method: "GET",
    query: {},
    body: undefined,
    injected: true,
    response: { status: 502 },
  } as const;
  const cases: [Exchange, RegExp][] = [
    [{ ...call, path: "/repos/acme/app/nothing" }, /no such route/],
    [{ ...call, path: "/repos/acme/app/pulls", query: { stat: "open" } }, /no parameter stat/],
    [{ ...call, path: "/repos/acme/app/pulls", query: { state: "merged" } }, /parameter state/],
    [{ ...call, path: "/repos/acme/app/issues/1/comments", method: "POST", body: { body: 1 } }, /request\/body/],
    [
      { ...call, path: "/repos/acme/app/pulls/1", injected: false, response: { status: 200, body: {} } },
      /response 200/,
    ],
    [{ ...call, kind: "graphql", path: "/graphql", body: { query: "{ nothing }" } }, /GraphQL/],
    [{ kind: "webhook", event: "push", payload: {} }, /webhook push/],
  ];
  for (const [exchange, violation] of cases) {
    expect(checkSchemas({ observe: (listener) => listener(exchange) })()).toEqual([expect.stringMatching(violation)]);
  }
});
