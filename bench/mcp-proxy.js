import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { BRIEF, CHECKOUT } from "./brief.js";
import { percentile } from "./rig/percentile.js";
import { withRig } from "./rig/with-rig.js";

const MAIN = join(CHECKOUT, "dist/cli/main.js");
const POLICY = 'calls: [{ id: all, tools: ["real.*"], approvals: 0 }]\n';
const LARGE = BRIEF ? 1000 : 1_000_000;

const serverAt = (name) => join(import.meta.dirname, "../node_modules/@modelcontextprotocol", name, "dist/index.js");

/** What the proxy adds to a call that needs no approval, against the larger of 1 ms and half of the direct call. */
export function mcpProxy() {
  return withRig(async ({ maintainer, agent, env, repo, clone }) => {
    await maintainer.push("main", { ".github/countersign.yml": POLICY });
    const { APP_ID, GHE_HOST, GHE_PROTOCOL } = env;
    const settings = { APP_ID, GHE_HOST, GHE_PROTOCOL, GH_REPO: repo, GH_TOKEN: agent.token };
    const folder = dirname(clone.dir);
    const code = 'const word = "naïve";\n'.repeat(LARGE / 23);
    const rows = Array.from({ length: LARGE / 50 }, (_, id) => ({ id, name: `row ${id}`, tags: [1.5, true, null] }));
    writeFileSync(join(folder, "large.txt"), code);
    return [
      ...(await compare([serverAt("server-everything")], settings, [
        ["a small call", "echo", { message: "hello" }, 500],
        ["1 MB each way", "echo", { message: "x".repeat(LARGE) }, 40],
        ["1 MB of objects as arguments", "echo", { message: "hello", rows }, 40],
      ])),
      ...(await compare([serverAt("server-filesystem"), folder], settings, [
        ["writing 1 MB of code", "write_file", { path: join(folder, "new.txt"), content: code }, 40],
        ["reading 1 MB of code", "read_text_file", { path: join(folder, "large.txt") }, 40],
      ])),
    ];
  });
}

async function compare(server, env, calls) {
  const proxy = [MAIN, "mcp", "--name", "real", "--", process.execPath, ...server];
  const clients = await Promise.all([connect(server, {}), connect(proxy, env)]);
  try {
    const figures = [];
    for (const [what, name, given, rounds] of calls) {
      const times = [[], []];
      for (let round = 0; round < (BRIEF ? 1 : rounds); round++) {
        for (const [at, client] of clients.entries()) {
          const start = performance.now();
          const { isError, content } = await client.callTool({ name, arguments: given });
          times[at].push(performance.now() - start);
          assert(!isError, content[0].text);
        }
      }
      const [direct, proxied] = times.map((each) => percentile(each, 50));
      figures.push({
        what: `${what}, added / allowed`,
        of: [proxied - direct, Math.max(1, direct / 2), "ms"],
        most: 1,
      });
    }
    return figures;
  } finally {
    await Promise.all(clients.map((client) => client.close()));
  }
}

async function connect(args, env) {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" }));
  return client;
}
