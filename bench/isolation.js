// A revoke in one installation: while another is idle, while it floods the server, and while its requests hang.
import assert from "node:assert/strict";
import { dirname, join } from "node:path";
import { createCast } from "../dist/sandbox/script/create-cast.js";
import { BRIEF } from "./brief.js";
import { onPostgres } from "./databases.js";
import { percentile } from "./rig/percentile.js";
import { withRig } from "./rig/with-rig.js";

const ROUND_TRIP = 50;
const GREENS = BRIEF ? 1 : 40;
const SAMPLES = BRIEF ? 1 : 5;
const OTHER = "other/app";

export async function isolation() {
  const sqlite = await measure("SQLite");
  return [...sqlite, ...((!BRIEF && (await onPostgres((url) => measure("PostgreSQL", url)))) || [])];
}

function measure(engine, databaseUrl) {
  const inSandbox = async ({ api, repo, env, agent, reviewer, sandbox, settle, rest }) => {
    const run = (name, ...args) => sandbox.call("run", import.meta.url, name, ...args);
    const { remote, installation } = await run("addOther");
    const cloneDir = join(dirname(env.LEDGER_KEY_PATH), "other");
    const other = await createCast({ api, repo: OTHER, remote, cloneDir, settle: async () => {} });
    const greens = async (cast, count) => {
      const pulls = [];
      for (let at = 0; at < count; at++)
        pulls.push(await cast.agent.propose(`work-${at}`, { [`src/${at}.ts`]: "new" }));
      await rest();
      for (const pull of pulls) await cast.reviewer.approve(pull);
      await rest();
      for (const pull of pulls) assert.equal((await pull.check()).conclusion, "success");
      return pulls;
    };
    const [theirs, ours] = await Promise.all([greens(other, GREENS), greens({ agent, reviewer }, 3 * SAMPLES)]);
    await sandbox.call("setLatency", ROUND_TRIP);
    const revokes = async (before) => {
      const times = [];
      for (const pull of ours.splice(0, SAMPLES)) {
        await before?.();
        times.push(await run("revoke", repo, pull.number));
        assert.equal((await pull.check()).conclusion, "action_required");
      }
      return percentile(times, 50);
    };
    const idle = await revokes();

    // Each of these comments has a green pull request read again, which is as pressing as the pass that a revoke needs.
    const ask = () => Promise.all(theirs.map((pull) => other.reviewer.comment(pull, "/countersign")));
    const flooded = await revokes(() => settle().then(ask));
    await settle();

    await run("hang", installation);
    await ask();
    await sandbox.call("idle");
    const hung = await revokes().finally(() => run("release"));
    return [
      { what: `a revoke, flooded / idle, on ${engine}`, of: [flooded, idle, "ms"], most: 2 },
      { what: `a revoke, beside a hang / idle, on ${engine}`, of: [hung, idle, "ms"], most: 2 },
    ];
  };
  return withRig(inSandbox, { databaseUrl, settings: { LOG_LEVEL: "fatal" } });
}

// The rest runs in the sandbox's process.

export const addOther = (sandbox) => sandbox.addRepository(OTHER, { "README.md": "# Other\n" });

export let release;

export function hang(sandbox, installation) {
  const until = new Promise((resolve) => {
    release = () => resolve();
  });
  sandbox.fail((request) => request.installation === installation, { status: 502, until });
}

/** From the webhook's leaving the sandbox until the App has the answer to its write of the check. */
export async function revoke(sandbox, repo, number) {
  let sentAt;
  const written = new Promise((resolve) => {
    sandbox.observe(({ kind, payload, method, path }) => {
      if (kind === "webhook" && payload.comment?.body === "/revoke") sentAt ??= performance.now();
      if (sentAt && method === "POST" && path === `/repos/${repo}/check-runs`) resolve(performance.now());
    });
  });
  const request = { method: "POST", headers: { authorization: "token reviewer" }, body: '{"body":"/revoke"}' };
  assert.equal((await fetch(`${sandbox.api}/repos/${repo}/issues/${number}/comments`, request)).status, 201);
  return (await written) - sentAt + ROUND_TRIP / 2;
}
