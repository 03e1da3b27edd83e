// The time from a webhook to its check, for one pull request at a time, while the sandbox adds a round trip to each of
// the App's calls.

import assert from "node:assert/strict";
import { BRIEF } from "./brief.js";
import { percentile } from "./rig/percentile.js";
import { withRig } from "./rig/with-rig.js";

const ROUND_TRIP = 50;
const SAMPLES = BRIEF ? 1 : 40;
/** Three requests in a row, and a little for the work between them. */
const MAX_ROUND_TRIPS = 3.7;
export const SYNCHRONIZE = /^pull_request\.synchronize/;

/**
 * The round trips at the 95th percentile of these steps, each from the `event`'s leaving the sandbox until the App has
 * the answer to its write of the check.
 */
export async function timeToCheck({ sandbox, server, rest }, event, steps) {
  await sandbox.call("setLatency", ROUND_TRIP);
  const times = [];
  const requests = [];
  await rest();
  const before = await server.call("usage");
  for (const step of steps) {
    await sandbox.call("takeTraffic");
    await step();
    const traffic = await sandbox.call("takeTraffic");
    const [sent, written] = [event, /^(POST|PATCH) .*\/check-runs/].map((pattern) =>
      traffic.filter((one) => pattern.test(one.what)),
    );
    times.push(written.at(-1).at - sent[0].at + ROUND_TRIP / 2);
    const reads = traffic.filter((one) => one.at < written[0].at && /^GET |graphql$/.test(one.what));
    requests.push(reads.length + 1);
  }
  const [median, high] = [50, 95].map((percent) => percentile(times, percent).toFixed(0));
  const cpu = ((await server.call("usage")).cpu - before.cpu) / steps.length;
  const detail = `p95 ${high} ms, median ${median} ms, ${percentile(requests, 50)} requests, ${cpu.toFixed(0)} ms of CPU each`;
  return { value: high / ROUND_TRIP, most: MAX_ROUND_TRIPS, detail };
}

export function latency() {
  return withRig(async (rig) => {
    const { agent, reviewer } = rig;
    const pulls = [];
    for (let at = 0; at < SAMPLES; at++) pulls.push(await agent.propose(`work-${at}`, { [`src/${at}.ts`]: "first" }));

    async function measure(what, event, conclusion, step) {
      const figure = await timeToCheck(
        rig,
        event,
        pulls.map((pull) => () => step(pull)),
      );
      for (const pull of pulls) assert.equal((await pull.check()).conclusion, conclusion);
      return { what: `round trips at p95, ${what}`, ...figure };
    }
    // No two branches have the same text, or the App's cache would save a request.
    const push = (text) => (pull) =>
      agent.push(pull.branch, { [`src/${pull.branch}.ts`]: `${text} on ${pull.branch}` });
    return [
      await measure("a push", SYNCHRONIZE, "action_required", push("second")),
      await measure("an approval", /^issue_comment\.created/, "success", (pull) => reviewer.approve(pull)),
      await measure("a push that loses it", SYNCHRONIZE, "failure", push("third")),
    ];
  });
}
