// The longest stall and the peak memory of a server that gets two of the largest pushes, one after the other.

import assert from "node:assert/strict";
import { createHmac, randomUUID } from "node:crypto";
import { BRIEF } from "./brief.js";
import { longestStall, smallPush, stallFigure } from "./rig/stalls.js";
import { withRig } from "./rig/with-rig.js";

const BYTES = BRIEF ? 20_000 : 25_000_000;
const COMMITS = BRIEF ? 2 : 2000;

/** A push's payload, with so many paths that it is nearly the largest that GitHub sends. */
function inflate(payload, commits, list) {
  const pathOf = (commit, at) => `packages/p${commit}/m${at % 4000}/file-${at}.ts`;
  const [real] = payload.commits;
  const room = BYTES / commits - JSON.stringify(real).length;
  const length = Math.floor(room / (pathOf(commits, Math.floor(room / 40)).length + 3));
  const listing = (_, commit) => ({ ...real, [list]: Array.from({ length }, (_, at) => pathOf(commit, at)) });
  return JSON.stringify({ ...payload, commits: Array.from({ length: commits }, listing) });
}

async function measure(rig) {
  const { maintainer, sandbox, server, url, env } = rig;
  const push = await smallPush(rig);
  await maintainer.push("main", { "notes.txt": "text\n" });
  const payload = (await sandbox.call("payloads", "push")).at(-1);
  const send = async (body) => {
    const headers = {
      "content-type": "application/json",
      "x-github-event": "push",
      "x-github-delivery": randomUUID(),
      "x-hub-signature-256": `sha256=${createHmac("sha256", env.WEBHOOK_SECRET).update(body).digest("hex")}`,
    };
    const response = await fetch(`${url}/api/github/webhooks`, { method: "POST", headers, body });
    assert.equal(response.status, 202, await response.text());
  };
  const figures = [];
  for (const [what, commits, list] of [
    ["25 MB in one commit", 1, "added"],
    ["25 MB in 2,000 commits", COMMITS, "removed"],
  ]) {
    const body = inflate(payload, commits, list);
    figures.push(stallFigure(what, await longestStall(rig, () => send(body)), push));
  }
  return [...figures, { what: "peak MB, after these webhooks", value: (await server.call("usage")).peak, most: 300 }];
}

export function hugeWebhook() {
  return withRig(measure);
}
