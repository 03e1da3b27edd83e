import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import * as mcp from "@modelcontextprotocol/sdk/types.js";
import { expect, onTestFinished } from "vitest";
import { MAIN } from "../cli/run-cli.ts";
import { tempFolder } from "../cli/temp-folder.ts";
import { cliEnv, eventually, setStage } from "../support/executions.ts";
import { POLICY, story, type World } from "../support/world.ts";

const CALLS = `calls:
  - { id: reads, tools: [fs.read_text_file, "all.*"], approvals: 0 }
  - { id: asks, tools: [fs.write_file, db.update] }
  - { id: never, tools: [fs.move_file], deny: true }
`;
const near = (path: string) => fileURLToPath(new URL(path, import.meta.url));
const real = (name: string) => [
  process.execPath,
  near(`../../node_modules/@modelcontextprotocol/${name}/dist/index.js`),
];
const proxyArgs = (name: string, issue: number, ...more: string[]) => [
  ...[MAIN, "mcp", "--name", name, "--issue", `${issue}`, "--publish"],
  ...more,
];

async function connect(world: World, args: string[], client = new Client({ name: "test", version: "1" })) {
  const [env, cwd] = [{ ...cliEnv(world), DB_URL: "db://" }, tempFolder()];
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, cwd, stderr: "ignore" }));
  onTestFinished(() => client.close());
  return client;
}

story("the SDK's client gets all that server-everything offers", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const client = new Client(
    { name: "test", version: "1" },
    { capabilities: { sampling: {}, roots: {}, elicitation: {} } },
  );
  const sampled = { model: "m", role: "assistant", content: { type: "text", text: "sampled" } };
  client.setRequestHandler(mcp.CreateMessageRequestSchema, () => sampled);
  client.setRequestHandler(mcp.ListRootsRequestSchema, () => ({ roots: [{ uri: "file:///the-root" }] }));
  client.setRequestHandler(mcp.ElicitRequestSchema, () => ({ action: "accept", content: { name: "elicited" } }));
  const heard = new Set<string>();
  client.fallbackNotificationHandler = async ({ method }) => void heard.add(method);
  await connect(world, proxyArgs("all", issue.number, "--", ...real("server-everything")), client);
  const said = async (name: string, given = {}, options = {}) =>
    JSON.stringify(await client.callTool({ name, arguments: given }, undefined, options));

  expect(client.getServerCapabilities()).toMatchObject({ tools: {}, prompts: {}, resources: { subscribe: true } });
  await eventually(async () =>
    expect((await client.listTools()).tools.map(({ name }) => name)).toContain("get-roots-list"),
  );
  expect(await said("echo", { message: "héllo" })).toContain("Echo: héllo");
  expect(await said("trigger-sampling-request", { prompt: "?" })).toContain("sampled");
  expect(await said("trigger-elicitation-request")).toContain("elicited");
  expect(await said("get-roots-list")).toContain("the-root");
  const env = await said("get-env");
  expect([env.includes("DB_URL"), env.includes("GH_TOKEN")]).toEqual([true, false]);

  const [{ uri }] = (await client.listResources()).resources;
  expect((await client.readResource({ uri })).contents).toMatchObject([{ uri }]);
  expect((await client.listPrompts()).prompts.map(({ name }) => name)).toContain("simple-prompt");
  expect((await client.getPrompt({ name: "simple-prompt" })).messages).toHaveLength(1);
  await client.subscribeResource({ uri });
  await said("toggle-subscriber-updates");
  const kinds = ["message", "resources/updated", "tools/list_changed"].map((kind) => `notifications/${kind}`);
  await eventually(() => expect([...heard]).toEqual(expect.arrayContaining(kinds)));
  await said("toggle-subscriber-updates");
  expect(await world.agent.send("GET", `/issues/${issue.number}/comments`)).toEqual([]);
});

story("server-filesystem reads freely, writes once for each approval, and never moves", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const folder = tempFolder();
  const path = join(folder, "note.txt");
  const args = proxyArgs("fs", issue.number, "--", ...real("server-filesystem"), folder);
  const client = await connect(world, args);
  const write = async (answer: (line: string) => string) => {
    const lines = new Set<string>();
    const onprogress = ({ message }) => /^\/approve \S+$/m.exec(message)?.map((line) => lines.add(line));
    const result = client.callTool({ name: "write_file", arguments: { path, content: "new" } }, undefined, {
      onprogress,
    });
    await eventually(() => expect(lines.size).toBe(1));
    expect(readFileSync(path, "utf8")).toBe("old");
    await world.wait(1000);
    await world.reviewer.comment(issue, answer([...lines][0]));
    return result;
  };
  writeFileSync(path, "old");
  expect((await write((line) => line)).isError).toBeFalsy();
  const read = await client.callTool({ name: "read_text_file", arguments: { path } });
  expect(read.content).toEqual([{ type: "text", text: "new" }]);
  const comments = async () => JSON.stringify(await world.agent.send("GET", `/issues/${issue.number}/comments`));
  await eventually(async () => expect(await comments()).toMatch(/\/countersign done \w+ \w+ ok/));

  writeFileSync(path, "old");
  const denied = await write(() => "/deny not twice");
  expect(denied).toMatchObject({
    isError: true,
    content: [{ text: expect.stringMatching(/not twice.*#issuecomment-/s) }],
  });
  const moved = await client.callTool({ name: "move_file", arguments: { source: path, destination: `${path}2` } });
  expect(moved).toMatchObject({ isError: true, content: [{ text: expect.stringContaining("call-denied") }] });
  expect(readFileSync(path, "utf8")).toBe("old");
});

/** `ended` waits for the server and all that it started too, since they hold the proxy's standard error open. */
function startProxy(world: World, args: string[]) {
  const env = { PATH: process.env.PATH, ...cliEnv(world) };
  const child = spawn(process.execPath, args, { env, cwd: tempFolder() });
  onTestFinished(() => void child.kill());
  const output = { stderr: "" };
  child.stderr.on("data", (chunk) => (output.stderr += chunk));
  const ended = Promise.all([once(child, "close"), text(child.stdout)]);
  child.stdin.write('{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"update"}}\n');
  const offered = () => eventually(() => /^\/approve \S+$/m.exec(output.stderr)[0]);
  return { child, offered, ended: ended.then(([[code, signal], stdout]) => ({ code, signal, stdout, ...output })) };
}

story.for([
  { step: "while it waits", at: 0, calls: 0 },
  { step: "between the approval and the claim", at: 2, calls: 0 },
  { step: "between the claim and the call", at: 3, calls: 0 },
  { step: "during the call", at: 4, calls: 1 },
])("a proxy that is killed $step has made $calls calls, and leaves no process", async ({ at, calls }, { world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const log = join(tempFolder(), "calls");
  const server = ["sh", near("../mcp/stubborn-server.sh"), log, `${at}`];
  const { child, offered, ended } = startProxy(world, proxyArgs("db", issue.number, "--", ...server));
  const line = await offered();
  if (at === 0) child.kill("SIGKILL");
  await world.wait(1000);
  await world.reviewer.comment(issue, line);
  expect(await ended).toMatchObject({ signal: "SIGKILL", stdout: "" });
  expect(existsSync(log) ? readFileSync(log, "utf8").trim().split("\n").length : 0).toBe(calls);
});

story("when the server dies, so does what it started, and the proxy says so", async ({ world }) => {
  const issue = await setStage(world, { [POLICY]: CALLS });
  const server = ["sh", "-c", "sleep 600 & echo Starting; read -r _; exit 3"];
  const { code, stdout, stderr } = await startProxy(world, proxyArgs("db", issue.number, "--", ...server)).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/Starting.*The server has ended \(code 3\)/s)]);
  expect(JSON.parse(stdout)).toMatchObject({ id: 1, result: { isError: true } });
});
