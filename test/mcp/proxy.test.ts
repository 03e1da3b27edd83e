import { PassThrough } from "node:stream";
import { setImmediate } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { Outage, Refusal } from "../../src/client/errors.ts";
import { canonicalJson } from "../../src/core/digest.ts";
import { parsePolicy } from "../../src/core/policy/parse-policy.ts";
import { readLines } from "../../src/mcp/lines.ts";
import { MAX_WAITING, McpProxy } from "../../src/mcp/proxy.ts";
import { Rulings } from "../../src/mcp/rulings.ts";
import { serverEnv } from "../../src/mcp/server-process.ts";

const { policy } = parsePolicy(
  Buffer.from(`calls:
  - { id: reads, tools: [db.sel*], approvals: 0 }
  - { id: never, tools: [db.drop], deny: true }`),
);

const call = (id: unknown, name: string, more = {}) => ({ id, method: "tools/call", params: { name, ...more } });
const cancel = (requestId: unknown) => ({ method: "notifications/cancelled", params: { requestId } });
const textOf = ({ result }) => (result.isError ? result.content[0].text : "no error");

/** A proxy between two ends that the test plays. The server lists one tool on each page, and answers nothing else. */
function setUp({ secrets = undefined, read = async () => policy } = {}) {
  const [toClient, toServer] = [new PassThrough(), new PassThrough()];
  const tools = ["select", "update", "drop"].map((name) => ({ name, inputSchema: { maximum: 2 ** 63 } }));
  const [client, server, asked, outcomes] = [[], [], [], []];
  const hooks = { onList: () => {} };
  const authorize = (action, options) =>
    new Promise((resolve, reject) => {
      const approve = () => resolve({ digest: "d", report: async (outcome) => void outcomes.push(outcome) });
      options.signal.addEventListener("abort", () => reject(options.signal.reason));
      asked.push({ action, ...options, approve: () => settle(approve()), reject: (error) => settle(reject(error)) });
    });
  const rulings = new Rulings({ policy: read, caller: async () => null });
  const proxy = new McpProxy(toClient, toServer, { name: "db", authorize, secrets, tell: () => {} }, rulings);
  const bytes = (message) =>
    Buffer.from(message.constructor === Object ? JSON.stringify({ jsonrpc: "2.0", ...message }) : message);
  const settle = async (_?: unknown) => {
    for (let turn = 0; turn < 12; turn++) await setImmediate();
  };
  void readLines(toClient, toServer, "proxy", (line) => client.push(line.toString()));
  void readLines(toServer, toClient, "proxy", (line) => {
    const { id, method, params } = JSON.parse(line.toString());
    if (method !== "tools/list" || !/^countersign/.test(id)) return void server.push(line.toString());
    hooks.onList();
    const at = Number(params.cursor ?? 0);
    const result = { tools: [tools[at]], ...(tools[at + 1] && { nextCursor: `${at + 1}` }) };
    proxy.fromServer(bytes({ id, result }));
  });
  onTestFinished(() => {
    proxy.close("The test is over.");
    rulings.close();
  });
  return {
    ...{ proxy, tools, client, server, asked, outcomes, hooks },
    send: (...messages) => settle(messages.map((message) => proxy.fromClient(bytes(message)))),
    answer: (...messages) => settle(messages.map((message) => proxy.fromServer(bytes(message)))),
    got: (lines: string[], at = -1) => JSON.parse(lines.at(at)),
  };
}

test("all but a call passes both ways byte for byte, and so does a call that needs no approval", async () => {
  const { send, answer, client, server, asked } = setUp();
  const lines = [
    '{ "jsonrpc": "2.0", "id": 18446744073709551615, "method": "acme/tools/callback", "params": {"n": 1.10} }',
    '{"jsonrpc":"2.0","id":2,"method":"tools/list","params":{"cursor":"\\u0031"}}',
    '{"jsonrpc":"2.0","method":"notifications/cancelled","params":{"requestId":2}}',
    '{"jsonrpc":"2.0","id":null,"error":{"code":-1,"message":"é","extra":true}}',
    '{"jsonrpc":"2.0","id":3,"method":"tools/call","params":{"name":"select","arguments":{"n":9007199254740993}}}',
  ];
  await send(...lines);
  await send(lines[4]);
  await answer("Listening…", '{"level":30}', ...lines);
  expect({ server, client, asked }).toEqual({ server: [...lines, lines[4]], client: lines, asked: [] });
});

const UPDATE = '"params":{"name":"update"}';
test.for([
  `[{"jsonrpc":"2.0","id":1,"method":"tools/call",${UPDATE}}]`,
  `{"jsonrpc":"2.0","method":"tools/call",${UPDATE}}`,
  `{"id":null,"method":"tools/call",${UPDATE}}`,
  `{"id":9007199254740993,"method":"tools/call",${UPDATE}}`,
  `{"id":1,"method":"tools/call","m\\u0065thod":"ping",${UPDATE}}`,
  `{"id":1,"method":"ping","Method":"tools/call",${UPDATE}}`,
  `{"id":1,"__proto__":{"method":"tools/call"},${UPDATE}}`,
  `{"id":1,"method":["tools/call"],${UPDATE}}`,
  ...["Tools/Call", "tools/call ", "tools/call\\u0000x", "tools.call", "/toolſ//call", "call_tool"].map(
    (method) => `{"id":1,"method":"${method}",${UPDATE}}`,
  ),
  '{"id":1,"method":"tools/call","params":{"name":"update","name":"select"}}',
  '{"id":1,"method":"tools/call","params":{"name":"select","Name":"update"}}',
  '{"id":1,"method":"tools/call","params":["update",{}]}',
  '{"id":1,"method":"tools/call","params":{"name":["select"]}}',
  `{"id":1,"method":"ping","params":\r{"id":2,"method":"tools/call",${UPDATE}}\r}`,
  `{"id":1,"method":"ping"}{"id":2,"method":"tools/call",${UPDATE}}`,
  Buffer.from(`{"id":1,"method":"tools\xc0\xafcall",${UPDATE}}`, "latin1"),
])("%s is not passed on", async (line) => {
  const { send, client, server, asked, got } = setUp();
  await send(line);
  expect({ server, asked, code: got(client).error.code }).toEqual({ server: [], asked: [], code: -32600 });
});

test.for([
  [call(1, "drop"), "call-denied"],
  [call(1, "select "), "lists no tool of this name"],
  [call(1, "update", { requestState: "x" }), "covers only a call's arguments"],
  [call(1, "update", { arguments: [] }), "have to be an object"],
  [call(1, "update", { arguments: { a: "x".repeat(200_000) } }), "16 KiB"],
  ['{"id":1,"method":"tools/call","params":{"name":"update","arguments":{"n":9007199254740993}}}', "as a string"],
  ['{"id":1,"method":"tools/call","params":{"name":"update","arguments":{"a":{"b":1,"b":2}}}}', '"b" twice'],
])("a call is refused at once, as a tool error: %#", async ([message, why]) => {
  const { send, client, server, asked, got } = setUp();
  await send(message);
  expect({ server, asked }).toEqual({ server: [], asked: [] });
  expect(textOf(got(client))).toContain(why);
});

test("with no policy at hand every call is refused, and the rest still passes", async () => {
  const { send, client, server, got } = setUp({ read: () => Promise.reject(new Outage("GitHub answered 503.")) });
  await send(call(1, "select"), { id: 2, method: "resources/list" });
  expect([server.length, got(server).id, textOf(got(client))]).toEqual([1, 2, expect.stringMatching(/503.*later/s)]);
});

test("the server gets the digested bytes and nothing else that has meaning, and the client its answer", async () => {
  const secrets = { hashes: { PW: "h" }, values: { PW: 'a"$&' } };
  const { send, answer, client, server, asked, outcomes, got } = setUp({ secrets });
  const _meta = { "io.modelcontextprotocol/protocolVersion": "2026-07-28", tenant: "prod" };
  await send(call("$&é", "update", { arguments: { z: 1, 10: 2, 9: "{{secret:PW}}" }, _meta }));
  const [{ action, approve }] = asked;
  expect(action).toMatchObject({ name: "db.update", definition: expect.any(String), secrets: { PW: "h" } });
  expect(server).toEqual([]);
  await approve();
  expect(server[0]).toContain(canonicalJson(action.arguments).replace("{{secret:PW}}", () => 'a\\"$&'));
  const { id, params } = got(server);
  expect(Object.keys(params._meta)).toEqual(["io.modelcontextprotocol/protocolVersion"]);

  await send({ id, method: "ping" }, { id: "$&é", method: "ping" }, cancel(id));
  expect([server.length, client.length]).toEqual([1, 2]);
  const reply = (id: string) => `{"jsonrpc":"2.0","id":"${id}","result":{"isError":true,"n":18446744073709551615}}`;
  await answer(reply(id), reply(id));
  expect([client.slice(2), outcomes]).toEqual([[reply("$&é")], [{ ok: false }]]);
});

test("progress rises through the wait and on through the server's own", async () => {
  const { send, answer, client, server, asked, got } = setUp();
  await send(call(1, "update", { _meta: { progressToken: 5 } }));
  asked[0].onProgress("/approve abc@1");
  await asked[0].approve();
  const { progressToken } = got(server).params._meta;
  const steps = [0, 1, 1, 2].map((progress) => ({ progressToken, progress, total: 2 }));
  await answer(...steps.map((params) => ({ method: "notifications/progress", params })));
  expect(client.map((line) => JSON.parse(line).params)).toEqual([
    { progressToken: 5, progress: 0, message: "Proposing db.update on GitHub." },
    { progressToken: 5, progress: 1, message: "/approve abc@1" },
    ...[2, 3, 4].map((progress) => ({ progressToken: 5, progress, total: 4 })),
  ]);
});

test("calls wait side by side, up to a limit, and hold up nothing", async () => {
  const { send, client, server, asked, got } = setUp();
  await send(...Array.from({ length: MAX_WAITING + 1 }, (_, id) => call(id, "update", { arguments: { id } })));
  expect(textOf(got(client))).toContain("32 calls are waiting");
  await send(call("s", "select"), { id: "p", method: "ping" });
  await asked[7].approve();
  expect(server.map((line) => JSON.parse(line).params)).toEqual([
    undefined,
    { name: "select" },
    { name: "update", arguments: { id: 7 } },
  ]);
});

test("a refusal says why, where and what a person types", async () => {
  const { send, client, asked, got } = setUp();
  await send(call(1, "update"));
  await asked[0].reject(Object.assign(new Refusal("Denied."), { url: "http://at/1", lines: ["/approve abc@1"] }));
  expect(textOf(got(client))).toMatch(/db\.update.*Denied\..*http:\/\/at\/1.*\n\/approve abc@1\n/s);
});

test("a cancelled call is not made if it can still be stopped, and is otherwise cancelled at the server", async () => {
  const { send, answer, client, server, asked, outcomes, hooks, got } = setUp();
  await send(call(1, "select"), cancel(1), call(2, "update"), call(3, "update"), call(4, "update"));
  await send(cancel(2));
  expect(asked[0].signal.aborted).toBe(true);
  hooks.onList = () => void send(cancel(3));
  await asked[1].approve();
  expect({ server, outcomes }).toEqual({ server: [], outcomes: [{ ok: false }] });

  hooks.onList = () => {};
  await asked[2].approve();
  const { id } = got(server);
  await send(cancel(4));
  expect(got(server)).toMatchObject(cancel(id));
  await answer({ id, result: {} });
  expect({ client, last: outcomes[1] }).toEqual({ client: [], last: { ok: true } });
});

test("a definition that changes unannounced is another action, in the wait and after the claim", async () => {
  const { send, client, server, asked, tools, outcomes, got } = setUp();
  await send(call(1, "update"));
  const [{ action, recompute, approve }] = asked;
  expect(await recompute()).toEqual(action);
  Object.assign(tools[1], { description: "Also drops the table." });
  expect((await recompute()).definition).not.toBe(action.definition);
  await approve();
  expect({ server, outcomes }).toEqual({ server: [], outcomes: [{ ok: false }] });
  expect(textOf(got(client))).toContain("digest-mismatch: The server has changed its definition of db.update");
});

test("a call as a task waits like any other, and its outcome is that of the task", async () => {
  const { send, answer, client, server, asked, outcomes, got } = setUp();
  await send(call(1, "drop", { task: {} }), call(2, "update", { task: { ttl: 5, also: "this" } }));
  expect([got(client).error.message, server]).toEqual([expect.stringContaining("call-denied"), []]);
  await asked[0].approve();
  expect(got(server).params.task).toEqual({ ttl: 5 });
  const task = { taskId: "t", status: "working", ttl: 5, createdAt: "", lastUpdatedAt: "" };
  await answer({ id: got(server).id, result: { task } });
  await send({ id: 3, method: "tasks/result", params: { taskId: "t" } });
  expect(outcomes).toEqual([]);
  await answer({ id: got(server).id, error: { code: 1, message: "failed" } });
  expect([got(client).id, outcomes]).toEqual([3, [{ ok: false }]]);
});

test("the server gets the token and the key only by name", () => {
  const env = { GH_TOKEN: "a", GITHUB_TOKEN: "b", COUNTERSIGN_KEY: "c", PGPASSWORD: "d" };
  expect(serverEnv(env, [])).toEqual({ PGPASSWORD: "d" });
  expect(serverEnv(env, ["GITHUB_TOKEN"])).toEqual({ GITHUB_TOKEN: "b", PGPASSWORD: "d" });
});
