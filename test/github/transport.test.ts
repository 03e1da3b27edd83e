import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { GitHubError } from "../../src/core/errors.ts";
import { Connection } from "../../src/github/connection.ts";
import { GateOctokit } from "../../src/github/gate-octokit.ts";
import { chooseFetch } from "../../src/github/transport.ts";

async function listen(listener: RequestListener): Promise<string> {
  const server = createServer(listener).listen(0, "127.0.0.1");
  onTestFinished(() => server.close().closeAllConnections());
  await once(server, "listening");
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

async function connect(listener: RequestListener, env = {}): Promise<Connection> {
  const log = { debug() {}, info() {}, warn() {}, error() {} };
  const request = { fetch: chooseFetch(env) };
  return new Connection(new GateOctokit({ baseUrl: await listen(listener), auth: { token: "test" }, log, request }));
}

const ANY = z.unknown();
const ZIPPED = { "content-encoding": "gzip", "content-type": "application/json" };

test("text goes out and comes back whole, zipped, over one connection", async () => {
  const ports = new Set();
  const github = await connect(async (request, response) => {
    ports.add(request.socket.remotePort);
    if (request.method === "DELETE") response.writeHead(204, ZIPPED).end();
    else response.writeHead(201, ZIPPED).end(gzipSync(await text(request)));
  });
  const body = "é😀".repeat(50_000);
  expect(await github.rest("POST /a", { body }, ANY)).toEqual({ body });
  expect(await github.rest("POST /a", { body: "" }, ANY)).toEqual({ body: "" });
  expect(ports.size).toBe(1);
  expect(await github.rest("DELETE /a", {}, ANY)).toBeNull();
});

test.for<[string, RequestListener]>([
  ["never comes", (request) => request.socket.destroy()],
  ["is shorter than it says", (_, out) => out.writeHead(200, { "content-length": 9 }).write("[]", () => out.destroy())],
  ["lacks its last chunk", (_, out) => out.write("[]", () => out.destroy())],
  ["is zipped and cut", (_, out) => out.writeHead(200, ZIPPED).end(gzipSync("[]").subarray(0, -4))],
])("an answer that %s is an error", async ([, listener]) => {
  await expect((await connect(listener)).rest("GET /a", {}, ANY)).rejects.toThrow(GitHubError);
});

test("a body that hangs is given up with its signal", async () => {
  const url = await listen((_, response) => response.write("["));
  const giveUp = new AbortController();
  const reading = (await chooseFetch({})(url, { method: "GET", headers: {}, signal: giveUp.signal })).text();
  giveUp.abort();
  await expect(reading).rejects.toThrow();
});

test("a request with no signal, as Octokit makes for a token, has a time limit too", async () => {
  const giveUp = new AbortController();
  const timeout = vi.spyOn(AbortSignal, "timeout").mockReturnValue(giveUp.signal);
  onTestFinished(() => timeout.mockRestore());
  const url = await listen(() => giveUp.abort());
  await expect(chooseFetch({})(url, { method: "POST", headers: {} })).rejects.toThrow();
  expect(timeout).toHaveBeenCalledWith(30_000);
});

test("a refusal keeps its status, headers and message", async () => {
  const message = gzipSync(JSON.stringify({ message: "A secondary rate limit" }));
  const github = await connect(({ url }, response) =>
    response.writeHead(403, { ...ZIPPED, ...(url === "/timed" && { "retry-after": 7 }) }).end(message),
  );
  await expect(github.rest("GET /timed", {}, ANY)).rejects.toMatchObject({ status: 429, pause: 7000 });
  await expect(github.rest("GET /worded", {}, ANY)).rejects.toMatchObject({ status: 429, pause: 60_000 });
});

test("a redirect is followed, the token stays at its origin, and a write that may be done is not sent again", async () => {
  const echo: RequestListener = async (request, response) =>
    response.end(JSON.stringify([request.headers.authorization ?? null, await text(request)]));
  const redirects: Record<string, [number, string]> = {
    "/moved": [307, "/here"],
    "/away": [301, await listen(echo)],
    "/done": [303, "/here"],
  };
  const asked: unknown[] = [];
  const github = await connect((request, response) => {
    asked.push(request.url);
    const [status, location] = redirects[request.url ?? ""] ?? [];
    if (status) response.writeHead(status, { location }).end();
    else echo(request, response);
  });
  await expect(github.rest("POST /done", {}, ANY)).rejects.toThrow(GitHubError);
  expect(asked).toEqual(["/done"]);
  expect(await github.rest("POST /moved", { a: 1 }, ANY)).toEqual(["token test", '{"a":1}']);
  expect(await github.rest("GET /away", {}, ANY)).toEqual([null, ""]);
});

test.for([
  [{}, false],
  [{ HTTPS_PROXY: "set" }, true],
] as const)("with the variables %j, whether Node's own fetch is used is %s", async ([env, expected]) => {
  const url = await listen((_, response) => response.end());
  expect((await chooseFetch(env)(url, { method: "GET", headers: {} })) instanceof Response).toBe(expected);
});
