// Senders post signed `pull_request` deliveries to the App and to a bare Probot app with an empty handler, in turn. A
// figure is the median of the rounds, with the App's workers running, or paused by a rate limit. Afterwards every
// delivery must be in the database.

import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import { Agent, request } from "node:http";
import { openStoreForReading } from "../dist/store/database/open-for-commands.js";
import { BRIEF } from "./brief.js";
import { onPostgres } from "./databases.js";
import { percentile } from "./rig/percentile.js";
import { startChild } from "./rig/start-child.js";
import { MAX_MEGABYTES } from "./rig/targets.js";
import { withRig } from "./rig/with-rig.js";

const SENDERS = 50;
const PULL_REQUESTS = BRIEF ? 1 : 10;
const PER_ROUND = BRIEF ? 5 : 6000;
const WARM_UP = 1;
const ROUNDS = BRIEF ? 1 : 3;

/** Deliveries acknowledged per second, and per second of the receiver's CPU time. */
async function round(receiver, url, signed, name) {
  const agent = new Agent({ keepAlive: true });
  let next = 0;
  const send = async () => {
    for (let at = next++; at < PER_ROUND; at = next++) {
      const { body, headers } = signed[at % signed.length];
      const options = { method: "POST", agent, headers: { ...headers, "x-github-delivery": `bench-${name}-${at}` } };
      const [response] = await once(request(`${url}/api/github/webhooks`, options).end(body), "response");
      assert(response.statusCode < 300, `A delivery was answered ${response.statusCode}`);
      await once(response.resume(), "end");
    }
  };
  const [before, start] = [await receiver.call("usage"), performance.now()];
  await Promise.all(Array.from({ length: SENDERS }, send));
  const [elapsed, after] = [performance.now() - start, await receiver.call("usage")];
  agent.destroy();
  return { wall: (1000 * PER_ROUND) / elapsed, cpu: (1000 * PER_ROUND) / (after.cpu - before.cpu) };
}

export async function deliveries() {
  const onSqlite = await withRig(measure);
  const others = await onPostgres((databaseUrl) => withRig(measure, { databaseUrl }));
  // PostgreSQL shares the cores with the senders here, as it would not in use, so its figures have no target.
  return [...onSqlite, ...(others ?? []).slice(0, 1).map(({ of }) => ({ what: "the same ratio on PostgreSQL", of }))];
}

async function measure({ agent, sandbox, server, settle, url, env }) {
  for (let at = 0; at < PULL_REQUESTS; at++) await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "x" });
  await sandbox.call("setLatency", 50);
  const signed = (await sandbox.call("payloads", "pull_request")).map((payload) => {
    const body = Buffer.from(JSON.stringify(payload));
    const signature = `sha256=${createHmac("sha256", env.WEBHOOK_SECRET).update(body).digest("hex")}`;
    return {
      body,
      headers: {
        "content-type": "application/json",
        "x-github-event": "pull_request",
        "x-hub-signature-256": signature,
      },
    };
  });
  const bare = await startChild("bare-probot-process.js");
  const rounds = [];
  try {
    const bareUrl = await bare.call("start", env);
    // The two take turns, so that a busy spell on the machine slows both.
    for (let turn = 0; turn < WARM_UP + 2 * ROUNDS; turn++) {
      if (turn === WARM_UP + ROUNDS) await sandbox.call("rateLimit");
      rounds.push([await round(bare, bareUrl, signed, turn), await round(server, url, signed, turn)]);
      await settle();
    }
  } finally {
    await bare.stop();
  }
  const { db, close } = await openStoreForReading(env.DATABASE_URL);
  const guids = db.selectFrom("deliveries").select("guid").distinct().where("guid", "like", "bench-%");
  const stored = (await guids.execute().finally(close)).length;
  assert.equal(stored, rounds.length * PER_ROUND);
  const [working, paused] = [rounds.slice(WARM_UP, -ROUNDS), rounds.slice(-ROUNDS)];
  const medians = (pairs, clock) => [
    ...[1, 0].map((side) =>
      percentile(
        pairs.map((pair) => pair[side][clock]),
        50,
      ),
    ),
    "a second",
  ];
  return [
    { what: "deliveries a second, App / bare Probot", of: medians(working, "wall"), least: 0.5 },
    { what: "the same by CPU time", of: medians(working, "cpu") },
    { what: "the same with the workers paused", of: medians(paused, "wall") },
    { what: "the same with the workers paused, by CPU time", of: medians(paused, "cpu") },
    { what: "peak MB under those senders", value: (await server.call("usage")).peak, most: MAX_MEGABYTES },
  ];
}
