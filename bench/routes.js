import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { BRIEF } from "./brief.js";
import { MAX_GROWTH } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

const OPEN = BRIEF ? [1, 2] : [10, 100];
const REQUESTS = BRIEF ? 1 : 30;
const PAGES = ["/ping", "/healthz", "/readyz", "/metrics", "/api/gate"];

/** The server's CPU time for a request and all that follows from it, as pull requests, commits and runs grow tenfold. */
export function routes() {
  return withRig(async ({ agent, actions, sandbox, server, settle, url, env }) => {
    const each = async (count, request) => {
      const before = await server.call("usage");
      for (let at = 0; at < count; at++) await request(at).then(settle);
      return ((await server.call("usage")).cpu - before.cpu) / count;
    };
    const ask = async (path, request) => {
      const response = await fetch(url + path, request);
      assert(response.ok, `${path} answered ${response.status}: ${await response.text()}`);
    };
    const deliver = (payload) => {
      const body = JSON.stringify(payload);
      const headers = {
        "content-type": "application/json",
        "x-github-event": "push",
        "x-github-delivery": randomUUID(),
        "x-hub-signature-256": `sha256=${createHmac("sha256", env.WEBHOOK_SECRET).update(body).digest("hex")}`,
      };
      return ask("/api/github/webhooks", { method: "POST", headers, body });
    };
    const sizes = [];
    let opened = 0;
    for (const open of OPEN) {
      for (; opened < open; opened++) await agent.propose(`work-${opened}`, { [`src/${opened}.ts`]: "x" });
      const times = {};
      for (const path of PAGES) times[`GET ${path}`] = await each(REQUESTS, () => ask(path));
      const push = (await sandbox.call("payloads", "push")).at(-1);
      const commits = Array.from({ length: open }, (_, at) => ({
        ...push.commits[0],
        id: `${at + 1}`.padEnd(40, "a"),
      }));
      times["POST a push's webhook"] = await each(REQUESTS, () => deliver({ ...push, commits }));
      const runs = [];
      while (runs.length < open / 5) runs.push(await actions.dispatch(agent, { target: "staging" }));
      times["POST /api/gate"] = await each(runs.length, (at) => actions.askGate(runs[at]));
      sizes.push(times);
    }
    return Object.entries(sizes[0]).map(([route, usual]) => ({
      what: `${route}, ten times / usual`,
      of: [sizes[1][route], usual, "ms"],
      most: MAX_GROWTH,
    }));
  });
}
